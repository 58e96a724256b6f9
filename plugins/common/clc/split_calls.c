// Inlining the functions that hold barriers, into a copy of the kernel. `x = f(a);` becomes
//
//   R __result1; { P __arg1_0 = a; P p = __arg1_0; ...; __result1 = ...; } x = __result1;
//
// A call that cannot move out of its statement so is left alone, and the next step refuses it.
#include "plugins/common/clc/split.h"

enum { MAX_ROUNDS = 8, MAX_TOKENS = 20000 };

struct inliner {
  struct split *split;
  struct tokens output;
};

struct call {
  struct token *start, *name, *semicolon; // in the statement that makes it
  const struct clc_function *callee;
  struct token *last_return; // or the callee's closing brace
  int number;
};

// ---- Which calls

static struct token *item_end(struct token *token) {
  while (!token_is_among(token, ", )")) {
    token = token_skip(token);
  }
  return token;
}

static struct token *first_param(const struct clc_function *function) {
  struct token *token = function->name + 2;
  return token_is(token, "void") && token_is(token + 1, ")") ? token + 1 : token;
}

static struct token *next_item(struct token *token) {
  struct token *end = item_end(token);
  return token_is(end, ",") ? end + 1 : end;
}

// The function's only definition, or NULL.
static const struct clc_function *find_callee(const struct clc *clc, const struct token *name) {
  const struct clc_function *found = NULL;
  for (const struct clc_function *function = clc->functions; function; function = function->next) {
    if (!function->body || function->name->name != name->name) continue;
    if (found || function->is_kernel) return NULL;
    found = function;
  }
  return found;
}

// Each parameter must mean the same as a variable, which an array does not.
static bool params_match(const struct call *call) {
  struct token *arg = call->name + 2;
  for (struct token *param = first_param(call->callee); !token_is(param, ")");
       param = next_item(param), arg = next_item(arg)) {
    const struct token *end = item_end(param);
    if (item_end(arg) == arg || end - param < 2 || end[-1].kind != TOKEN_WORD) return false;
    for (const struct token *token = param; token < end; token++) {
      if (token->kind != TOKEN_WORD && !token_is(token, "*")) return false;
    }
  }
  return token_is(arg, ")");
}

// NULL unless the function returns only at its end.
static struct token *find_last_return(const struct clc_function *function) {
  struct token *closing = function->body->partner;
  struct token *keyword = function->body;
  while (keyword < closing && !token_is(keyword, "return")) {
    keyword++;
  }
  if (keyword == closing) return closing;
  struct token *end = keyword;
  while (!token_is_among(end, "; ) ] }")) {
    end = token_skip(end);
  }
  bool is_last = token_is(end, ";") && end + 1 == closing;
  return is_last && token_is_among(keyword - 1, "; { }") ? keyword : NULL;
}

// In `int x = f(&x)`, the argument would move out of the scope of x.
static bool uses_what_it_declares(const struct call *call) {
  if (call->start->kind != TOKEN_WORD) return false;
  if (call->start[1].kind != TOKEN_WORD && !token_is_among(call->start + 1, "* (")) return false;
  for (const struct token *word = call->start; word < call->name && !token_is(word, "="); word++) {
    if (word->kind != TOKEN_WORD || token_has(word, NAME_PLAIN_TYPE)) continue;
    for (const struct token *token = call->name; token < call->name[1].partner; token++) {
      if (token->name == word->name) return true;
    }
  }
  return false;
}

// Whether the statement always makes such a call, and C lets that come first.
static bool read_call(const struct clc *clc, struct token *start, struct call *call) {
  *call = (struct call){.start = start};
  struct token *token = start;
  for (; !token_is(token, ";"); token = token_skip(token)) {
    if (token_is_among(token, "{ } && || ? : , if else for while do switch sizeof")) return false;
    if (!call->name && token_has(token, NAME_FUNCTION) && token_has(token, NAME_HAS_BARRIER)) {
      call->name = token;
    }
  }
  call->semicolon = token;
  if (!call->name || !token_is(call->name + 1, "(") || uses_what_it_declares(call)) return false;
  call->callee = find_callee(clc, call->name);
  if (!call->callee || !params_match(call)) return false;
  call->last_return = find_last_return(call->callee);
  return call->last_return != NULL;
}

static bool starts_unbraced_body(const struct token *token) {
  if (!token_is(token - 1, ")")) return token_is_among(token - 1, "else do");
  return token_is_among(token[-1].partner - 1, "if for while");
}

// A closing brace may also end a literal, an initialiser or a struct.
static bool starts_statement(const struct token *token) {
  if (starts_unbraced_body(token)) return true;
  if (!token_is(token - 1, "}")) return token_is_among(token - 1, "{ ;");
  const struct token *head = token[-1].partner - 1;
  if (token_is(head, ")")) return token_is_among(head->partner - 1, "if for while switch");
  return token_is_among(head, "{ } ; else");
}

// ---- Writing

static void copy(struct inliner *inliner, const struct token *token, const struct token *end) {
  for (; token < end; token++) {
    tokens_add(inliner->split->clc, &inliner->output, *token);
  }
}

static void write_text(struct inliner *inliner, const struct call *call, const char *text) {
  struct tokens tokens = clc_lex(inliner->split->clc, text, call->name->file);
  for (size_t i = 0; i < tokens.count; i++) {
    tokens.items[i].line = call->name->line;
  }
  copy(inliner, tokens.items, tokens.items + tokens.count);
}

#define WRITE(inliner, call, ...) \
  write_text(inliner, call, clc_format((inliner)->split->clc, __VA_ARGS__))

// Returns false, and writes nothing, if the function returns nothing.
static bool declare_result(struct inliner *inliner, const struct call *call) {
  const struct clc_function *callee = call->callee;
  size_t count = inliner->output.count;
  bool is_void = false;
  for (struct token *token = callee->start; token < callee->name; token = token_skip(token)) {
    if (token_is_among(token, "static inline extern ( " ATTRIBUTE_WORDS)) continue;
    if (token->partner) split_refuse(inliner->split, token, "a function has an unusual type");
    is_void = token_is(token, "void") || (is_void && !token_is(token, "*"));
    copy(inliner, token, token + 1);
  }
  if (is_void) {
    inliner->output.count = count;
    return false;
  }
  WRITE(inliner, call, "__result%d;", call->number);
  return true;
}

// All the arguments are worked out before any parameter can hide a name in them.
static void pass_args(struct inliner *inliner, const struct call *call) {
  struct token *first = first_param(call->callee);
  struct token *arg = call->name + 2;
  for (struct token *param = first; !token_is(param, ")"); param = next_item(param)) {
    copy(inliner, param, item_end(param) - 1);
    WRITE(inliner, call, "__arg%d_%td =", call->number, param - first);
    copy(inliner, arg, item_end(arg));
    write_text(inliner, call, ";");
    arg = next_item(arg);
  }
  for (struct token *param = first; !token_is(param, ")"); param = next_item(param)) {
    copy(inliner, param, item_end(param));
    WRITE(inliner, call, "= __arg%d_%td;", call->number, param - first);
  }
}

static void write_inlined(struct inliner *inliner, const struct call *call) {
  const struct token *body = call->callee->body;
  bool has_result = declare_result(inliner, call);
  write_text(inliner, call, "{");
  pass_args(inliner, call);
  copy(inliner, body + 1, call->last_return);
  if (has_result && call->last_return < body->partner) {
    WRITE(inliner, call, "__result%d =", call->number);
  }
  copy(inliner, call->last_return + 1, body->partner);
  write_text(inliner, call, "}");

  const struct token *closing = call->name[1].partner;
  if (call->start == call->name && closing + 1 == call->semicolon) return;
  if (!has_result) split_refuse(inliner->split, call->name, "a barrier is part of an expression");
  copy(inliner, call->start, call->name);
  WRITE(inliner, call, "__result%d", call->number);
  inliner->output.items[inliner->output.count - 1].after = closing->after;
  copy(inliner, closing + 1, call->semicolon + 1);
}

// Inlines one level of calls, and returns whether there were any.
static bool inline_once(struct split *split) {
  struct clc_function *kernel = &split->kernel;
  struct inliner inliner = {split, {NULL, 0, 0}};
  const struct token *boundary = split->clc->first - 1;
  int earlier_calls = split->inlined_calls;
  copy(&inliner, boundary, boundary + 1);
  copy(&inliner, kernel->name, kernel->body + 1);
  for (struct token *token = kernel->body + 1, *next; token <= kernel->body->partner;
       token = next) {
    struct call call;
    if (inliner.output.count < MAX_TOKENS && starts_statement(token) &&
        read_call(split->clc, token, &call)) {
      call.number = ++split->inlined_calls;
      if (starts_unbraced_body(token)) write_text(&inliner, &call, "{");
      write_inlined(&inliner, &call);
      if (starts_unbraced_body(token)) write_text(&inliner, &call, "}");
      next = call.semicolon + 1;
    } else {
      next = token_is_among(token, "( [") ? token_skip(token) : token + 1;
      copy(&inliner, token, next);
    }
  }
  copy(&inliner, boundary, boundary + 1);
  struct token *name = inliner.output.items + 1;
  kernel->body = name + (kernel->body - kernel->name);
  kernel->name = name;
  clc_pair_brackets(split->clc, name);
  return split->inlined_calls > earlier_calls;
}

void split_calls(struct split *split) {
  for (int round = 0; round < MAX_ROUNDS; round++) {
    if (!inline_once(split)) return;
  }
}
