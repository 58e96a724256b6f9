// Integer constant expressions, for #if and for attributes.
#include <stdlib.h>
#include <string.h>

#include "plugins/common/clc/clc.h"

enum { MAX_DEPTH = 200 };

struct value {
  uint64_t bits;
  bool is_unsigned;
  bool is_undefined; // it comes from a division by zero, which matters only if it is used
};

struct reader {
  struct clc *clc;
  const struct token *at, *end;
  bool allows_names;
  int depth;
};

// From the loosest to the tightest.
static const char *const levels[] = {"||",    "&&",        "|",     "^",   "&",
                                     "== !=", "< > <= >=", "<< >>", "+ -", "* / %"};

static bool take(struct reader *reader, const char *words) {
  bool found = reader->at < reader->end && token_is_among(reader->at, words);
  reader->at += found;
  return found;
}

static _Noreturn void reject(const struct reader *reader) {
  const struct token *token = reader->at < reader->end ? reader->at : reader->at - 1;
  clc_fail(reader->clc, token, "expected an integer constant expression at '%s'",
           token->name->text);
}

static struct value truth(bool condition, bool is_undefined) {
  return (struct value){condition, false, is_undefined};
}

static struct value divide(struct value left, struct value right, bool wants_remainder) {
  int64_t a = (int64_t)left.bits;
  int64_t b = (int64_t)right.bits;
  if (b == 0) return truth(false, true);
  if (left.is_unsigned) {
    left.bits = wants_remainder ? left.bits % right.bits : left.bits / right.bits;
  } else if (b == -1) {
    left.bits = wants_remainder ? 0 : -left.bits;
  } else {
    left.bits = (uint64_t)(wants_remainder ? a % b : a / b);
  }
  return left;
}

static struct value apply(const struct token *operation, struct value left, struct value right) {
  if (token_is_among(operation, "|| &&")) {
    bool is_settled = (left.bits != 0) == token_is(operation, "||");
    return is_settled ? truth(left.bits, left.is_undefined)
                      : truth(right.bits, left.is_undefined || right.is_undefined);
  }
  const char *text = operation->name->text;
  left.is_undefined |= right.is_undefined;
  if (token_is_among(operation, "<< >>")) {
    uint64_t sign = !left.is_unsigned && left.bits >> 63 ? UINT64_MAX : 0;
    left.bits = *text == '<' ? left.bits << right.bits % 64
                             : ((left.bits ^ sign) >> right.bits % 64) ^ sign;
    return left;
  }
  left.is_unsigned |= right.is_unsigned;
  if (strchr("/%", *text)) return divide(left, right, *text == '%');
  if (strchr("=!<>", *text)) {
    bool is_less =
        left.is_unsigned ? left.bits < right.bits : (int64_t)left.bits < (int64_t)right.bits;
    bool is_equal = left.bits == right.bits;
    if (strchr("=!", *text)) return truth(is_equal == (*text == '='), left.is_undefined);
    return truth(is_equal ? text[1] == '=' : is_less == (*text == '<'), left.is_undefined);
  }
  const uint64_t results[] = {left.bits | right.bits, left.bits ^ right.bits,
                              left.bits & right.bits, left.bits + right.bits,
                              left.bits - right.bits, left.bits * right.bits};
  left.bits = results[strcspn("|^&+-", text)];
  return left;
}

static struct value read_operand(struct reader *reader) {
  if (reader->at == reader->end) reject(reader);
  const struct token *token = reader->at;
  const char *text = token->name->text;
  struct value value = truth(token_is(token, "true"), false);
  if (token->kind == TOKEN_NUMBER) {
    char *suffix;
    value.bits = strtoull(text, &suffix, 0);
    if (suffix[strspn(suffix, "uUlL")]) reject(reader);
    value.is_unsigned = strpbrk(suffix, "uU") || value.bits > INT64_MAX;
  } else if (text[0] == '\'' && strlen(text) == 3) {
    value.bits = (unsigned char)text[1];
  } else if (token->kind != TOKEN_WORD || !reader->allows_names) {
    reject(reader);
  }
  reader->at++;
  return value;
}

// NOLINTBEGIN(misc-no-recursion): the grammar is recursive, and MAX_DEPTH bounds it
static struct value read_conditional(struct reader *reader);

static struct value read_unary(struct reader *reader) {
  if (++reader->depth > MAX_DEPTH) reject(reader);
  struct value value;
  if (take(reader, "(")) {
    value = read_conditional(reader);
    if (!take(reader, ")")) reject(reader);
  } else if (take(reader, "+ - ~ !")) {
    char operation = *reader->at[-1].name->text;
    value = read_unary(reader);
    if (operation == '-') value.bits = -value.bits;
    if (operation == '~') value.bits = ~value.bits;
    if (operation == '!') value = truth(!value.bits, value.is_undefined);
  } else {
    value = read_operand(reader);
  }
  reader->depth--;
  return value;
}

static struct value read_binary(struct reader *reader, size_t level) {
  if (level == COUNT_OF(levels)) return read_unary(reader);
  struct value value = read_binary(reader, level + 1);
  while (take(reader, levels[level])) {
    const struct token *operation = reader->at - 1;
    value = apply(operation, value, read_binary(reader, level + 1));
  }
  return value;
}

static struct value read_conditional(struct reader *reader) {
  struct value condition = read_binary(reader, 0);
  if (!take(reader, "?")) return condition;
  reader->depth++;
  struct value yes = read_conditional(reader);
  if (!take(reader, ":")) reject(reader);
  struct value no = read_conditional(reader);
  reader->depth--;
  struct value chosen = condition.bits ? yes : no;
  chosen.is_unsigned = yes.is_unsigned || no.is_unsigned;
  chosen.is_undefined |= condition.is_undefined;
  return chosen;
}
// NOLINTEND(misc-no-recursion)

int64_t clc_evaluate(struct clc *clc, const struct token *start, const struct token *end,
                     bool allows_names) {
  struct reader reader = {clc, start, end, allows_names, 0};
  struct value value = read_conditional(&reader);
  if (reader.at != end) reject(&reader);
  if (value.is_undefined) clc_fail(clc, start, "division by zero");
  return (int64_t)value.bits;
}
