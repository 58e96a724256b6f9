// Writing the form of a kernel that runs a whole work-group. The CPU plugin's runtime.hpp has the
// `__work_group` that it is written in terms of.
#include <string.h>

#include "plugins/common/clc/split.h"

// ---- Text

static void put(struct split *split, const char *text) {
  if (!text || !*text) return;
  buffer_append(&split->clc->split_text, " ", 1);
  buffer_append(&split->clc->split_text, text, strlen(text));
}

#define PUT(split, ...) put(split, clc_format((split)->clc, __VA_ARGS__))

static const char *spelling(const struct token *token) {
  return token->instead ? token->instead : token->name->text;
}

// A token's number tells apart the names that are made for it, and the places to sleep until.
static int number(const struct split *split, const struct token *token) {
  return (int)(token - split->kernel.name) + 1;
}

static int end_of(const struct split *split, const struct statement *statement) {
  return 2 * number(split, statement->start);
}

static int next_turn_of(const struct split *split, const struct statement *loop) {
  return end_of(split, loop) + 1;
}

static const char *respell_jump(const struct split *split, const struct token *token) {
  if (token_is(token, "return") && token < split->tail) return "return __group.sleep(__index, 1)";
  const struct statement *loop = split_note(split, token)->target;
  if (!loop || !loop->has_barrier) return spelling(token);
  return clc_format(split->clc, "return __group.sleep(__index, %d)",
                    token_is(token, "break") ? end_of(split, loop) : next_turn_of(split, loop));
}

static void put_tokens(struct split *split, const struct token *token, const struct token *end) {
  for (; token < end; token++) {
    put(split, token->before);
    put(split, respell_jump(split, token));
    put(split, token->after);
  }
}

// ---- Variables

// What stands before the first token is the storage of the first declarator, perhaps another one.
static void put_specifiers(struct split *split, const struct variable *variable) {
  put(split, spelling(variable->specifiers));
  put_tokens(split, variable->specifiers + 1, variable->specifiers_end);
}

static void put_declaration(struct split *split, const struct variable *variable) {
  put(split, variable->storage);
  put_specifiers(split, variable);
  put_tokens(split, variable->declarator, variable->end);
  put(split, ";");
}

static void put_renamed(struct split *split, const struct variable *variable, const char *name) {
  put_specifiers(split, variable);
  put_tokens(split, variable->declarator, variable->name);
  put(split, name);
  put_tokens(split, variable->name + 1, variable->initialiser);
  put(split, ";");
}

static void put_binding(struct split *split, const struct variable *variable) {
  const char *name = spelling(variable->name);
  int id = number(split, variable->name);
  if (variable->kind == VARIABLE_VARYING) PUT(split, "auto &%s = __all%d[__index];", name, id);
  if (variable->kind == VARIABLE_RECOMPUTED) PUT(split, "auto %s = __get%d(__item);", name, id);
}

// Makes visible what these tokens use, of the variables declared before them.
static void put_bindings(struct split *split, const struct token *start, const struct token *end) {
  split->scope_count++;
  for (const struct token *token = start; token < end; token++) {
    struct variable *variable = split_note(split, token)->variable;
    if (!variable || variable->name >= start || variable->bound_in == split->scope_count) continue;
    variable->bound_in = split->scope_count;
    put_binding(split, variable);
  }
}

// These tokens are about to be written where no work-item's variables can be seen.
static void require_group_scope(struct split *split, const struct token *token,
                                const struct token *end) {
  for (; token < end; token++) {
    const struct variable *used = split_note(split, token)->variable;
    if (used && used->kind != VARIABLE_UNIFORM && used->kind != VARIABLE_SHARED) {
      split_refuse(split, token, "a declaration depends on a private variable");
    }
  }
}

// Its first value is made in a variable of the same name, and then copied.
static void require_movable(struct split *split, const struct variable *variable) {
  for (const struct token *token = variable->specifiers; token < variable->end; token++) {
    if (token_is_among(token, ATTRIBUTE_WORDS)) {
      split_refuse(split, token, "a variable with an attribute lives across a barrier");
    }
    if (split_note(split, token)->variable == variable) {
      split_refuse(split, token, "a variable is used in its own initialiser");
    }
  }
  require_group_scope(split, variable->declarator, variable->initialiser);
}

static void put_storage(struct split *split, const struct variable *variable) {
  int id = number(split, variable->name);
  if (variable->is_parameter) {
    PUT(split, "typedef decltype(%s) __type%d;", spelling(variable->name), id);
  } else {
    require_movable(split, variable);
    put(split, "typedef");
    put_renamed(split, variable, clc_format(split->clc, "__type%d", id));
  }
  bool lacks_length = token_is(variable->name + 1, "[") && token_is(variable->name + 2, "]");
  if (variable->is_array && lacks_length) {
    split_refuse(split, variable->name, "an array with no stated length lives across a barrier");
  }
  PUT(split,
      "auto *__all%d = (__type%d *)__group.storage<%d, sizeof(__type%d), __alignof__(__type%d)>();",
      id, id, id, id, id);
}

// Local memory is thread-local, and g++ would look its address up again for each work-item.
static void put_local(struct split *split, const struct variable *variable) {
  int id = number(split, variable->name);
  put(split, variable->storage);
  put_renamed(split, variable, clc_format(split->clc, "__local%d", id));
  PUT(split, "auto &%s = *(decltype(__local%d) *)__unaliased((void *)&__local%d);",
      spelling(variable->name), id, id);
}

static void put_store(struct split *split, const struct variable *variable) {
  PUT(split, "__store(__all%d[__index], %s);", number(split, variable->name),
      spelling(variable->name));
}

static void put_getter(struct split *split, const struct variable *variable) {
  PUT(split, "auto __get%d = [&](const __work_item &__item) {", number(split, variable->name));
  put_bindings(split, variable->declarator, variable->end);
  put_declaration(split, variable);
  PUT(split, "return %s; };", spelling(variable->name));
}

// ---- Regions

struct region {
  const struct statement *first, *last;
};

// The loop for such a region comes in two forms, for ids that fit an int and for the rest.
// NOLINTNEXTLINE(misc-no-recursion): as far as MAX_RECOMPUTED_TOKENS
static bool uses_global_id(const struct split *split, const struct token *token,
                           const struct token *end) {
  for (; token < end; token++) {
    if (token_is(token, "get_global_id") || token_has(token, NAME_FUNCTION)) return true;
    const struct variable *used = split_note(split, token)->variable;
    if (used && used->kind == VARIABLE_RECOMPUTED &&
        uses_global_id(split, used->initialiser, used->end))
      return true;
  }
  return false;
}

static void open_loop(struct split *split, const struct token *start, const struct token *end) {
  PUT(split, "__group.each<%d>([&](const __work_item &__item, size_t __index) {",
      uses_global_id(split, start, end));
  put_bindings(split, start, end);
}

static bool outlives(const struct variable *variable, struct region region) {
  if (!variable || variable->kind != VARIABLE_VARYING || !region.last->next) return false;
  return variable->may_escape || variable->last_use >= region.last->end;
}

static bool is_for_each_item(const struct statement *statement) {
  return statement->variable ? statement->variable->kind == VARIABLE_VARYING
                             : !statement->is_uniform;
}

// A declaration may move to the front of its region, unless it would hide something there.
static bool can_join(const struct statement *statement, const struct token *region_start) {
  if (!statement || statement->has_barrier) return false;
  if (!statement->variable) return !statement->is_uniform;
  for (const struct token *token = region_start; token < statement->start; token++) {
    if (token->name == statement->variable->name->name) return false;
  }
  return true;
}

static bool is_local_x(const struct token *start, const struct token *end) {
  return end == start + 4 && token_is(start, "get_local_id") && token_is(start + 2, "0");
}

static bool holds_local_x(const struct variable *variable) {
  if (!variable || variable->kind != VARIABLE_RECOMPUTED || variable->is_pointer) return false;
  for (const struct token *word = variable->specifiers; word < variable->specifiers_end; word++) {
    if (!token_is_among(word, "const unsigned int uint long ulong size_t")) return false;
  }
  return is_local_x(variable->initialiser + 1, variable->end);
}

// A region that is only `if (local_id < bound && ...)` need not visit the work-items beyond.
static void put_limit(struct split *split, const struct statement *statement) {
  while (statement->kind == STATEMENT_BLOCK && statement->body && !statement->body->next) {
    statement = statement->body;
  }
  if (statement->kind != STATEMENT_IF || statement->otherwise) return;
  struct token *start = statement->condition->start;
  struct token *end = statement->condition->end;
  struct token *comparison = token_is(start + 1, "(") ? token_skip(start + 1) : start + 1;
  if (!token_is_among(comparison, "< <= ==")) return;
  if (!is_local_x(start, comparison) && !holds_local_x(split_note(split, start)->variable)) return;
  struct token *bound_end = end;
  for (struct token *token = comparison + 1; token < end; token = token_skip(token)) {
    if (bound_end == end && token_is(token, "&&")) bound_end = token;
    if (token_is_among(token, "|| ? ,")) return;
    if (bound_end == end && token_is_among(token, "< <= > >= == != & ^ |")) return;
  }
  if (!split_is_uniform(split, comparison + 1, bound_end)) return;
  put(split, ", __limit(");
  put_tokens(split, comparison + 1, bound_end);
  PUT(split, ") + %d", !token_is(comparison, "<"));
}

static void put_for_group(struct split *split, const struct variable *variable,
                          struct region region) {
  if (outlives(variable, region)) put_storage(split, variable);
  if (variable->kind == VARIABLE_RECOMPUTED) put_getter(split, variable);
  if (variable->kind != VARIABLE_UNIFORM && variable->kind != VARIABLE_SHARED) return;
  require_group_scope(split, variable->declarator, variable->end);
  bool is_local =
      strstr(variable->storage, "thread_local") && variable->initialiser == variable->end;
  if (is_local && variable->scope == split->root) {
    put_local(split, variable);
  } else {
    put_declaration(split, variable);
  }
}

static void put_for_item(struct split *split, const struct statement *statement,
                         struct region region) {
  const struct variable *variable = statement->variable;
  if (!variable) {
    put(split, "{");
    put_tokens(split, statement->start, statement->end);
    put(split, "; }");
  } else if (variable->kind != VARIABLE_VARYING) {
    put_binding(split, variable);
  } else if (!outlives(variable, region)) {
    put_declaration(split, variable);
  } else {
    if (variable->initialiser < variable->end) {
      put(split, "{");
      put_declaration(split, variable);
      put_store(split, variable);
      put(split, "}");
    }
    put_binding(split, variable);
  }
}

// Returns the region's last statement.
static const struct statement *put_region(struct split *split, const struct statement *first) {
  struct region region = {first, first};
  while (can_join(region.last->next, first->start)) {
    region.last = region.last->next;
  }
  const struct statement *end = region.last->next;
  const struct statement *work = NULL;
  size_t work_count = 0;
  for (const struct statement *statement = first; statement != end; statement = statement->next) {
    if (statement->variable) put_for_group(split, statement->variable, region);
    if (!is_for_each_item(statement)) continue;
    work = statement;
    work_count++;
  }
  if (!work) return region.last;
  open_loop(split, first->start, region.last->end);
  for (const struct statement *statement = first; statement != end; statement = statement->next) {
    put_for_item(split, statement, region);
  }
  put(split, "}");
  if (work_count == 1) put_limit(split, work);
  put(split, ");");
  return region.last;
}

// ---- What holds a barrier

// Those that fail the test sleep until the end of the statement.
static void put_test(struct split *split, const struct statement *statement) {
  const struct statement *condition = statement->condition;
  open_loop(split, condition->start, condition->end);
  put(split, "if (");
  put_tokens(split, condition->start, condition->end);
  PUT(split, ") {} else __group.sleep(__index, %d); });", end_of(split, statement));
}

static void put_loop_test(struct split *split, const struct statement *loop) {
  const struct statement *condition = loop->condition;
  if (condition && condition->is_uniform) {
    put(split, "if (");
    put_tokens(split, condition->start, condition->end);
    put(split, ") {} else break;");
  } else if (condition) {
    put_test(split, loop);
  }
  put(split, "if (__group.is_asleep()) break;");
}

// NOLINTBEGIN(misc-no-recursion): as deep as the statements nest
static void put_block(struct split *split, const struct statement *statement);

static void put_if(struct split *split, const struct statement *statement) {
  const struct statement *condition = statement->condition;
  if (condition->is_uniform) {
    put(split, "if (");
    put_tokens(split, condition->start, condition->end);
    put(split, ")");
    put_block(split, statement->body);
    put(split, "else");
    put_block(split, statement->otherwise);
    return;
  }
  put_test(split, statement);
  put(split, "if (!__group.is_asleep())");
  put_block(split, statement->body);
  if (statement->otherwise) {
    PUT(split, "__group.swap(%d); if (!__group.is_asleep())", end_of(split, statement));
    put_block(split, statement->otherwise);
  }
  PUT(split, "__group.wake(%d);", end_of(split, statement));
}

static void put_loop(struct split *split, const struct statement *loop) {
  put(split, "for (;;) {");
  if (!loop->tests_last) put_loop_test(split, loop);
  put_block(split, loop->body);
  if (loop->has_jump) PUT(split, "__group.wake(%d);", next_turn_of(split, loop));
  put_block(split, loop->step);
  if (loop->tests_last) put_loop_test(split, loop);
  PUT(split, "} __group.wake(%d);", end_of(split, loop));
}

static void put_block(struct split *split, const struct statement *statement) {
  put(split, "{");
  for (; statement; statement = statement->next) {
    if (statement->is_uniform && !statement->variable) {
      put_tokens(split, statement->start, statement->end);
      put(split, ";");
    } else if (!statement->has_barrier) {
      statement = put_region(split, statement);
    } else if (statement->kind == STATEMENT_BLOCK) {
      put_block(split, statement->body);
    } else if (statement->kind == STATEMENT_IF) {
      put_if(split, statement);
    } else if (statement->kind == STATEMENT_LOOP) {
      put_loop(split, statement);
    }
  }
  put(split, "}");
}
// NOLINTEND(misc-no-recursion)

static void put_kernel(struct split *split) {
  const struct token *name = split->kernel.name;
  PUT(split, "struct __tag_%s; __attribute__((flatten, noinline)) void __split_%s",
      name->name->text, name->name->text);
  put_tokens(split, name + 1, name[1].partner + 1);
  PUT(split, "{ __work_group<__tag_%s, %d> __group(__item);", name->name->text,
      split->has_sleepers);
  for (const struct variable *variable = split->parameters; variable; variable = variable->outer) {
    if (variable->kind != VARIABLE_VARYING) continue;
    put_storage(split, variable);
    open_loop(split, name, name);
    put_store(split, variable);
    put(split, "});");
  }
  put_block(split, split->root->body);
  put(split, "}");
}

static void try_to_split(struct split *split) {
  if (setjmp(split->escape) != 0) return;
  split_calls(split);
  size_t token_count = (size_t)(split->kernel.body->partner - split->kernel.name) + 1;
  split->notes = clc_alloc(split->clc, token_count * sizeof *split->notes);
  split_statements(split);
  split_variables(split);
  split_uniformity(split);
  put_kernel(split);
}

void clc_split_at_barriers(struct clc *clc) {
  split_mark_names(clc);
  for (struct clc_function *kernel = clc->functions; kernel; kernel = kernel->next) {
    if (!kernel->is_kernel || !token_has(kernel->name, NAME_HAS_BARRIER)) continue;
    struct split *split = clc_alloc(clc, sizeof *split);
    split->clc = clc;
    split->kernel = *kernel;
    try_to_split(split);
    kernel->obstacle = split->obstacle;
    kernel->is_split = !split->obstacle;
    if (clc->split_text.failed) clc_fail_no_memory(clc);
    if (kernel->is_split) {
      edit_after(clc, kernel->body->partner, clc_format(clc, "%s", clc->split_text.data));
    }
    buffer_free(&clc->split_text);
  }
}
