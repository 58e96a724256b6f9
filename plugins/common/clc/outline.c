// What a program declares: its typedefs, its functions, and what its kernels take. OpenCL C has no
// function pointers and no nested functions, so this needs no parsing of statements.
#include <string.h>

#include "plugins/common/clc/clc.h"

static const char qualifiers[] =
    "const volatile restrict __restrict __restrict__ global __global local __local constant "
    "__constant private __private";

void clc_pair_brackets(struct clc *clc, struct token *token) {
  struct token *innermost = NULL; // while a bracket is open, its partner is the one around it
  for (; token->kind != TOKEN_END; token++) {
    if (token->kind != TOKEN_PUNCTUATOR) continue;
    char bracket = *token->name->text;
    if (strchr("#\"'\\@`", bracket)) clc_fail(clc, token, "stray '%s'", token->name->text);
    if (strchr("([{", bracket)) {
      token->partner = innermost;
      innermost = token;
    } else if (strchr(")]}", bracket)) {
      if (!innermost ||
          strcspn("([{", innermost->name->text) != strcspn(")]}", token->name->text)) {
        clc_fail(clc, token, "this '%c' closes nothing of its kind", bracket);
      }
      token->partner = innermost;
      innermost = innermost->partner;
      token->partner->partner = token;
    }
  }
  if (innermost) clc_fail(clc, innermost, "this '%s' is never closed", innermost->name->text);
}

static void mark(struct clc *clc, const char *words, unsigned flags) {
  for (struct name *name; (name = clc_next_name(clc, &words));) {
    name->flags |= flags;
  }
}

static void mark_built_ins(struct clc *clc) {
  const char *elements = SCALAR_TYPES;
  for (const struct name *element; (element = clc_next_name(clc, &elements));) {
    const char *e = element->text;
    mark(clc, clc_format(clc, "%s2 %s3 %s4 %s8 %s16", e, e, e, e, e),
         NAME_VECTOR_TYPE | NAME_PLAIN_TYPE);
  }
  mark(clc, "local __local", NAME_LOCAL_TYPE | NAME_SEES_GROUPS);
  mark(clc, "get_global_id get_global_size get_global_offset get_work_dim", NAME_TAKES_ITEM);
  mark(clc, "get_local_id get_local_size get_group_id get_num_groups async_work_group_copy",
       NAME_TAKES_ITEM | NAME_SEES_GROUPS);
  mark(clc, "barrier wait_group_events", NAME_TAKES_ITEM | NAME_SEES_GROUPS | NAME_HAS_BARRIER);
}

// A typedef's name inherits what its specifiers say.
static void note_typedef(struct token *token) {
  const unsigned inherited =
      NAME_VECTOR_TYPE | NAME_POINTER_TYPE | NAME_LOCAL_TYPE | NAME_SEES_GROUPS;
  unsigned flags = 0;
  bool is_pointer = false;
  for (; token->kind != TOKEN_END && !token_is(token, ";"); token = token_skip(token)) {
    is_pointer = token_is(token, "*") || (is_pointer && !token_is(token, ","));
    if (token->kind != TOKEN_WORD || token_is_among(token, ATTRIBUTE_WORDS)) continue;
    struct token *next = token + 1;
    while (token_is_among(next, ATTRIBUTE_WORDS) && token_is(next + 1, "(")) {
      next = token_skip(next + 1);
    }
    bool is_declared = token_is_among(next, "; , [");
    if (is_declared && !token_has(token, inherited) &&
        !token_is_among(token, "struct union enum")) {
      token->name->flags |= flags | (is_pointer ? NAME_POINTER_TYPE : 0);
    } else {
      flags |= token->name->flags & inherited;
    }
  }
}

// ---- Functions

static void read_required_group(struct clc *clc, struct token *opening,
                                struct clc_function *function) {
  struct token *start = opening + 1;
  for (int i = 0; i < 3; i++) {
    struct token *end = start;
    while (end < opening->partner && !token_is(end, ",")) {
      end = token_skip(end);
    }
    int64_t size = (end == opening->partner) == (i == 2) ? clc_evaluate(clc, start, end, false) : 0;
    if (size < 1) clc_fail(clc, opening, "reqd_work_group_size takes three sizes above 0");
    function->required_group[i] = (size_t)size;
    start = end + 1;
  }
}

// Reads one file-scope declaration, and returns the token after it. `name` stays NULL unless it
// declares a function.
static struct token *read_declaration(struct clc *clc, struct token *token,
                                      struct clc_function *function) {
  *function = (struct clc_function){.start = token};
  for (bool is_data = false; !token_is(token, ";"); token = token_skip(token)) {
    if (token->kind == TOKEN_END) clc_fail(clc, function->start, "this declaration lacks its ';'");
    is_data |= token_is_among(token, "typedef =");
    function->is_kernel |= token_is_among(token, "kernel __kernel");
    if (token_is_among(token, ATTRIBUTE_WORDS) && token_is(token + 1, "(")) {
      for (struct token *word = token; word < token[1].partner; word++) {
        if (token_is(word, "reqd_work_group_size") && token_is(word + 1, "(")) {
          read_required_group(clc, word + 1, function);
        }
      }
    } else if (token->kind == TOKEN_WORD && token_is(token + 1, "(") && !token_is(token + 2, "*")) {
      if (!is_data && !function->name && !token_is(token, "_Static_assert")) function->name = token;
    } else if (token_is(token, "{") && function->name) {
      function->body = token;
      return token->partner + 1;
    }
  }
  return token + 1;
}

static anydev_param describe_param(struct clc *clc, struct token *start, const struct token *end) {
  const struct token *name = start;
  for (struct token *token = start; token < end; token = token_skip(token)) {
    if (token->kind == TOKEN_WORD && !token_is_among(token, ATTRIBUTE_WORDS)) name = token;
  }
  bool is_pointer = false;
  bool is_local = false;
  const char *type = "";
  for (struct token *token = start; token < end; token = token_skip(token)) {
    if (token == name || token_is_among(token, ATTRIBUTE_WORDS)) continue;
    bool is_star =
        token_is_among(token, "* [") || (token_is(token, "(") && token_is(token + 1, "*"));
    is_pointer |= is_star || token_has(token, NAME_POINTER_TYPE);
    is_local |= token_has(token, NAME_LOCAL_TYPE);
    if (is_star) type = clc_format(clc, "%s*", type);
    if (token->kind != TOKEN_WORD || token_is_among(token, qualifiers)) continue;
    type = clc_format(clc, "%s%s%s", type, *type ? " " : "", token->name->text);
  }
  anydev_arg_kind kind = is_local ? ANYDEV_ARG_LOCAL : ANYDEV_ARG_POINTER;
  return (anydev_param){is_pointer ? kind : ANYDEV_ARG_VALUE, 0, type, 0};
}

static void describe_params(struct clc *clc, struct clc_function *kernel) {
  struct token *start = kernel->name + 2;
  struct token *closing = kernel->name[1].partner;
  kernel->params = clc_alloc(clc, (size_t)(closing - start) * sizeof *kernel->params);
  if (token_is(start, "void") && start + 1 == closing) return;
  for (struct token *end = start; start < closing; start = ++end) {
    while (end < closing && !token_is(end, ",")) {
      end = token_skip(end);
    }
    kernel->params[kernel->param_count++] = describe_param(clc, start, end);
  }
}

static void find_functions(struct clc *clc) {
  struct clc_function **end = &clc->functions;
  for (struct token *token = clc->first; token->kind != TOKEN_END;) {
    struct clc_function function;
    token = read_declaration(clc, token, &function);
    if (!function.name) continue;
    function.name->name->flags |= NAME_FUNCTION | NAME_TAKES_ITEM;
    function.is_kernel &= function.body != NULL;
    if (function.is_kernel) describe_params(clc, &function);
    *end = memcpy(clc_alloc(clc, sizeof function), &function, sizeof function);
    end = &(*end)->next;
  }
}

// A function sees groups, or has a barrier, if anything that it names does.
static void spread_flags(struct clc *clc) {
  for (bool has_changed = true; has_changed;) {
    has_changed = false;
    for (const struct clc_function *function = clc->functions; function;
         function = function->next) {
      unsigned flags = function->name->name->flags;
      for (const struct token *token = function->start;
           function->body && token < function->body->partner; token++) {
        flags |= token->name->flags & (NAME_SEES_GROUPS | NAME_HAS_BARRIER);
      }
      has_changed |= flags != function->name->name->flags;
      function->name->name->flags = flags;
      clc->has_barrier |= (flags & NAME_HAS_BARRIER) != 0;
    }
  }
}

void clc_outline(struct clc *clc) {
  clc_pair_brackets(clc, clc->first);
  mark_built_ins(clc);
  for (struct token *token = clc->first; token->kind != TOKEN_END; token++) {
    if (token_is(token, "typedef")) note_typedef(token);
  }
  find_functions(clc);
  spread_flags(clc);
}
