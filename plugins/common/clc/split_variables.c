// The variables whose scope holds a barrier: how each is declared, and which tokens name it.
#include "plugins/common/clc/split.h"

static const char qualifiers[] =
    "const volatile restrict __restrict __restrict__ global __global local __local constant "
    "__constant private __private register static";

// ---- Types

static bool is_plain(const struct token *token) {
  return token_has(token, NAME_PLAIN_TYPE) || token_is_among(token, qualifiers);
}

static void mark_typedef(struct token *start) {
  struct token *token = start + 1;
  while (is_plain(token) || token_is(token, "*")) {
    token++;
  }
  if (token->kind == TOKEN_WORD && token_is(token + 1, ";")) token->name->flags |= NAME_PLAIN_TYPE;
  for (token = start + 1; token->kind != TOKEN_END && !token_is(token, ";");) {
    bool is_attribute = token_is_among(token, ATTRIBUTE_WORDS) && token_is(token + 1, "(");
    bool is_tag = token_is_among(token - 1, "struct union enum");
    if (token->kind == TOKEN_WORD && !is_tag) token->name->flags |= NAME_TYPE;
    token = token_is(token, "(") ? token + 1 : token_skip(token + is_attribute);
  }
}

// ---- Names

static void mark_enumerators(const struct token *opening) {
  if (!token_is(opening, "{")) return;
  for (const struct token *token = opening; token < opening->partner; token++) {
    token->name->flags |= NAME_AT_FILE_SCOPE;
  }
}

// The names that an inlined function may use without declaring them.
static void mark_file_scope(struct clc *clc) {
  for (struct token *token = clc->first; token->kind != TOKEN_END;) {
    token->name->flags |= NAME_AT_FILE_SCOPE;
    token = token_is(token, "(") && !token_has(token - 1, NAME_FUNCTION) ? token + 1
                                                                         : token_skip(token);
  }
  for (struct token *token = clc->first; token->kind != TOKEN_END; token++) {
    if (token_is(token, "enum")) mark_enumerators(token + 1 + (token[1].kind == TOKEN_WORD));
  }
}

void split_mark_names(struct clc *clc) {
  const char *words = SCALAR_TYPES
      " void bool _Bool half signed unsigned size_t ptrdiff_t "
      "intptr_t uintptr_t cl_mem_fence_flags event_t";
  for (struct name *name; (name = clc_next_name(clc, &words));) {
    name->flags |= NAME_PLAIN_TYPE;
  }
  for (struct token *token = clc->first; token->kind != TOKEN_END; token = token_skip(token)) {
    if (token_is(token, "typedef")) mark_typedef(token);
  }
  mark_file_scope(clc);
}

// ---- Declarations

static struct variable *look_up(struct variable *visible, const struct token *token) {
  if (token->kind != TOKEN_WORD || token_is_among(token - 1, ". ->")) return NULL;
  while (visible && visible->name->name != token->name) {
    visible = visible->outer;
  }
  return visible;
}

static bool is_declaration(const struct statement *statement, struct variable *visible) {
  const struct token *start = statement->start;
  if (statement->kind != STATEMENT_SIMPLE || look_up(visible, start)) return false;
  return is_plain(start) || token_has(start, NAME_TYPE) ||
         token_is_among(start, "struct union enum " ATTRIBUTE_WORDS);
}

static void find_name(struct split *split, struct variable *variable) {
  struct token *name = variable->declarator;
  while (token_is_among(name, "( *") || token_is_among(name, qualifiers)) {
    name++;
  }
  if (name >= variable->initialiser || name->kind != TOKEN_WORD || is_plain(name) ||
      name == variable->specifiers || token_is(name + 1, "(") ||
      token_is_among(name - 1, "struct union enum")) {
    split_refuse(split, variable->specifiers, "a declaration has an unusual form");
  }
  if (split->inlined_calls && token_has(name, NAME_AT_FILE_SCOPE)) {
    split_refuse(split, name, "a variable would hide a name from an inlined function");
  }
  variable->name = variable->last_use = name;
}

// An array, or a struct that holds one, gives its address away without any '&'.
static void read_type(struct split *split, struct variable *variable) {
  bool has_plain_type = true;
  bool is_const = false;
  for (struct token *token = variable->specifiers; token < variable->specifiers_end; token++) {
    if (token_is(token, "{")) split_refuse(split, token, "it defines a type before a barrier");
    if (token_is(token, "static") && !*variable->storage) variable->kind = VARIABLE_SHARED;
    has_plain_type &= is_plain(token);
    is_const |= token_is(token, "const");
  }
  bool has_brackets = token_is(variable->name + 1, "[");
  variable->is_array = has_brackets && !variable->is_parameter;
  variable->is_pointer =
      !variable->is_array && (has_brackets || token_is(variable->declarator, "*"));
  bool is_fixed = is_const && variable->is_parameter && variable->declarator == variable->name;
  variable->may_escape = variable->is_array || token_is(variable->declarator, "(") ||
                         !(variable->is_pointer || has_plain_type || is_fixed);
}

// Reads the declarator at `token`, of the declaration at `start`.
static struct variable *declare(struct split *split, struct token *start, struct token *token,
                                struct variable *visible, struct statement *scope) {
  struct variable *variable = clc_alloc(split->clc, sizeof *variable);
  *variable = (struct variable){.outer = visible,
                                .scope = scope,
                                .specifiers = start,
                                .specifiers_end = clc_skip_specifiers(start),
                                .declarator = token,
                                .is_parameter = start < split->kernel.body};
  for (; !token_is_among(token, ", ; )"); token = token_skip(token)) {
    if (!variable->initialiser && token_is(token, "=")) variable->initialiser = token;
  }
  variable->end = token;
  if (!variable->initialiser) variable->initialiser = token;
  variable->storage =
      variable->is_parameter ? "" : clc_storage_of(split->clc, start, variable->declarator);
  if (*variable->storage) variable->kind = VARIABLE_SHARED;
  find_name(split, variable);
  read_type(split, variable);
  return variable;
}

// ---- Scopes

static void resolve(struct split *split, struct token *token, const struct token *end,
                    struct variable *visible) {
  for (; token < end; token++) {
    struct variable *variable = look_up(visible, token);
    if (!variable || token == variable->name) continue;
    split_note(split, token)->variable = variable;
    if (token > variable->last_use) variable->last_use = token;
  }
}

static void add_leaf(struct split *split, struct statement *leaf, struct variable *visible) {
  resolve(split, leaf->start, leaf->end, visible);
  leaf->next_leaf = split->leaves;
  split->leaves = leaf;
}

// Turns a declaration into a statement for each declarator, and returns the last.
static struct statement *cut_declaration(struct split *split, struct statement *statement,
                                         struct variable **visible) {
  struct token *start = statement->start;
  struct token *token = clc_skip_specifiers(start);
  for (;; statement = statement->next) {
    *visible = declare(split, start, token, *visible, statement->parent);
    statement->kind = STATEMENT_DECLARATOR;
    statement->variable = *visible;
    statement->start = token;
    statement->end = (*visible)->end;
    add_leaf(split, statement, *visible);
    if (!token_is(statement->end, ",")) return statement;
    token = statement->end + 1;
    struct statement *another = clc_alloc(split->clc, sizeof *another);
    *another = *statement;
    statement->next = another;
  }
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the statements nest
static void visit(struct split *split, struct statement *statement, struct variable *visible) {
  for (; statement; statement = statement->next) {
    if (statement->has_barrier) {
      visit(split, statement->condition, visible);
      visit(split, statement->step, visible);
      visit(split, statement->body, visible);
      visit(split, statement->otherwise, visible);
    } else if (statement->parent->kind == STATEMENT_BLOCK && is_declaration(statement, visible)) {
      statement = cut_declaration(split, statement, &visible);
    } else {
      add_leaf(split, statement, visible);
    }
  }
}

void split_variables(struct split *split) {
  struct token *start = split->kernel.name + 2;
  for (size_t i = 0; i < split->kernel.param_count; i++) {
    split->parameters =
        declare(split, start, clc_skip_specifiers(start), split->parameters, split->root);
    start = split->parameters->end + 1;
  }
  visit(split, split->root, split->parameters);
}
