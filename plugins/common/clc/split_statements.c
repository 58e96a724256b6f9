// A kernel's statements as a tree. Expressions and declarations stay runs of tokens.
#include "plugins/common/clc/split.h"

enum { MAX_DEPTH = 200 };

static struct statement *create(struct split *split, enum statement_kind kind, struct token *start,
                                struct statement *parent) {
  struct statement *statement = clc_alloc(split->clc, sizeof *statement);
  *statement = (struct statement){.kind = kind, .start = start, .parent = parent};
  return statement;
}

static struct token *expect(struct split *split, struct token *token, const char *text) {
  if (!token_is(token, text)) split_refuse(split, token, "a statement is malformed");
  return token;
}

static struct token *find(struct split *split, struct token *token, const char *text) {
  while (!token_is(token, text) && !token_is_among(token, "; ) }")) {
    token = token_skip(token);
  }
  return expect(split, token, text);
}

// NULL if there is nothing between the two.
static struct statement *read_simple(struct split *split, struct token *start, struct token *end,
                                     struct statement *parent) {
  for (const struct token *token = start; token < end; token++) {
    if (!token_has(token, NAME_HAS_BARRIER)) continue;
    split_refuse(split, token,
                 token_has(token, NAME_FUNCTION) ? "a call that reaches a barrier cannot be inlined"
                                                 : "a barrier is part of an expression");
  }
  if (start == end) return NULL;
  struct statement *statement = create(split, STATEMENT_SIMPLE, start, parent);
  statement->end = end;
  return statement;
}

static struct statement *read_condition(struct split *split, struct token *opening,
                                        struct statement *parent) {
  struct token *closing = expect(split, opening, "(")->partner;
  struct statement *condition = read_simple(split, opening + 1, closing, parent);
  if (!condition) split_refuse(split, opening, "a condition is missing");
  return condition;
}

// Its arguments are dropped, so they must do nothing.
static bool is_barrier(const struct token *start, const struct token *end) {
  if (!token_has(start, NAME_HAS_BARRIER) || token_has(start, NAME_FUNCTION)) return false;
  if (!token_is(start + 1, "(") || start[1].partner + 1 != end) return false;
  for (const struct token *token = start + 2; token < end; token++) {
    bool is_call = token->kind == TOKEN_WORD && token_is(token + 1, "(");
    if (is_call || token_is_among(token, ASSIGNMENTS)) return false;
  }
  return true;
}

static void note_jump(struct split *split, const struct token *jump, struct statement *target) {
  while (target && target->kind != STATEMENT_LOOP &&
         !(target->kind == STATEMENT_SWITCH && token_is(jump, "break"))) {
    target = target->parent;
  }
  if (!target) split_refuse(split, jump, "a jump is outside any loop");
  target->has_jump = true;
  split_note(split, jump)->target = target;
}

static struct statement *read_to_semicolon(struct split *split, struct token *start,
                                           struct statement *parent) {
  struct token *semicolon = find(split, start, ";");
  if (token_is_among(start, "break continue")) note_jump(split, start, parent);
  if (!is_barrier(start, semicolon)) return read_simple(split, start, semicolon + 1, parent);
  struct statement *barrier = create(split, STATEMENT_BARRIER, start, parent);
  barrier->end = semicolon + 1;
  for (struct statement *holder = barrier; holder; holder = holder->parent) {
    if (holder->kind == STATEMENT_SWITCH) split_refuse(split, start, "a barrier is in a switch");
    holder->has_barrier = true;
  }
  return barrier;
}

// NOLINTBEGIN(misc-no-recursion): statements nest, as far as MAX_DEPTH
static struct statement *read_statement(struct split *split, struct token *start,
                                        struct statement *parent);

static struct statement *read_block(struct split *split, struct token *opening,
                                    struct statement *parent) {
  struct statement *block = create(split, STATEMENT_BLOCK, opening, parent);
  struct statement **link = &block->body;
  for (struct token *token = opening + 1; token < opening->partner; link = &(*link)->next) {
    *link = read_statement(split, token, block);
    token = (*link)->end;
  }
  block->end = opening->partner + 1;
  return block;
}

// An if, a while or a switch.
static struct statement *read_headed(struct split *split, enum statement_kind kind,
                                     struct token *start, struct statement *parent) {
  struct statement *statement = create(split, kind, start, parent);
  statement->condition = read_condition(split, start + 1, statement);
  statement->body = read_statement(split, statement->condition->end + 1, statement);
  statement->end = statement->body->end;
  if (kind == STATEMENT_IF && token_is(statement->end, "else")) {
    statement->otherwise = read_statement(split, statement->end + 1, statement);
    statement->end = statement->otherwise->end;
  }
  return statement;
}

static struct statement *read_do(struct split *split, struct token *start,
                                 struct statement *parent) {
  struct statement *loop = create(split, STATEMENT_LOOP, start, parent);
  loop->tests_last = true;
  loop->body = read_statement(split, start + 1, loop);
  loop->condition = read_condition(split, expect(split, loop->body->end, "while") + 1, loop);
  loop->end = expect(split, loop->condition->end + 1, ";") + 1;
  return loop;
}

static struct statement *read_for(struct split *split, struct token *start,
                                  struct statement *parent) {
  struct token *closing = expect(split, start + 1, "(")->partner;
  struct token *first = find(split, start + 2, ";");
  struct token *second = find(split, first + 1, ";");
  struct statement *block = create(split, STATEMENT_BLOCK, start, parent);
  struct statement *loop = create(split, STATEMENT_LOOP, first + 1, block);
  block->body = read_simple(split, start + 2, first + 1, block);
  block->body->next = loop;
  loop->condition = read_simple(split, first + 1, second, loop);
  loop->step = read_simple(split, second + 1, closing, loop);
  loop->body = read_statement(split, closing + 1, loop);
  block->end = loop->end = loop->body->end;
  return block;
}

static struct statement *read_unlabelled(struct split *split, struct token *start,
                                         struct statement *parent) {
  if (token_is(start, "{")) return read_block(split, start, parent);
  if (token_is(start, "if")) return read_headed(split, STATEMENT_IF, start, parent);
  if (token_is(start, "while")) return read_headed(split, STATEMENT_LOOP, start, parent);
  if (token_is(start, "switch")) return read_headed(split, STATEMENT_SWITCH, start, parent);
  if (token_is(start, "do")) return read_do(split, start, parent);
  if (token_is(start, "for")) return read_for(split, start, parent);
  return read_to_semicolon(split, start, parent);
}

// Passes over a switch's labels, and over a hint before a loop.
static struct token *skip_prefixes(struct split *split, struct token *token) {
  while (token_is_among(token, "case default")) {
    struct token *colon = find(split, token, ":");
    for (; token < colon; token = token_skip(token)) {
      if (token_is(token, "?")) colon = find(split, colon + 1, ":");
    }
    token = colon + 1;
  }
  if (token->kind == TOKEN_WORD && token_is(token + 1, ":")) {
    split_refuse(split, token, "it has a label");
  }
  bool is_hint = token_is_among(token, ATTRIBUTE_WORDS) && token_is(token + 1, "(") &&
                 token_is_among(token[1].partner + 1, "for while do");
  return is_hint ? token[1].partner + 1 : token;
}

static struct statement *read_statement(struct split *split, struct token *start,
                                        struct statement *parent) {
  if (++split->depth > MAX_DEPTH) split_refuse(split, start, "its statements nest too deeply");
  struct statement *statement = read_unlabelled(split, skip_prefixes(split, start), parent);
  split->depth--;
  return statement;
}
// NOLINTEND(misc-no-recursion)

// What could hide a jump or a declaration from this reading.
static void refuse_obstacles(struct split *split) {
  const struct token *body = split->kernel.body;
  for (const struct token *token = body; token < body->partner; token++) {
    if (token_is_among(token, "goto typedef typeof __typeof __typeof__ auto extern")) {
      split_refuse(split, token, clc_format(split->clc, "it uses %s", token->name->text));
    }
    if (token_is(token, "(") && token_is(token + 1, "{")) {
      split_refuse(split, token, "it has a statement expression");
    }
    if (token_is(token, "return") && !token_is(token + 1, ";")) {
      split_refuse(split, token, "it returns a value");
    }
  }
}

// What follows the last barrier becomes one statement, so a return in it needs no one to sleep.
static void join_tail(struct split *split) {
  struct statement *last = NULL;
  for (struct statement *statement = split->root->body; statement; statement = statement->next) {
    if (statement->has_barrier) last = statement;
  }
  if (!last) split_refuse(split, split->kernel.name, "its barrier is not in its body");
  split->tail = last->end;
  if (!last->next) return;
  struct statement *tail = create(split, STATEMENT_BLOCK, last->end, split->root);
  tail->body = last->next;
  tail->end = split->kernel.body->partner;
  last->next = tail;
}

void split_statements(struct split *split) {
  refuse_obstacles(split);
  split->root = read_block(split, split->kernel.body, NULL);
  join_tail(split);
}
