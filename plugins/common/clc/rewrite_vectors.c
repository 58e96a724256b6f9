// The vector syntax that C++ cannot overload: literals, selections of several components, and ?:.
#include <string.h>

#include "plugins/common/clc/clc.h"

// ---- Literals: (float4)(a, b) becomes __make<float4>{a, b}.value, as braces fix the order

static const char qualifiers[] =
    "const volatile private __private constant __constant struct union";

// The one word between the parentheses that is no qualifier, or NULL.
static struct token *lone_word(struct token *opening) {
  struct token *word = NULL;
  for (struct token *token = opening + 1; token < opening->partner; token++) {
    if (token_is_among(token, qualifiers)) continue;
    if (word || token->kind != TOKEN_WORD) return NULL;
    word = token;
  }
  return word;
}

// Whether the parentheses are a cast, which in `(float4)(real)x` the operand after them shows.
static bool is_cast(struct token *opening) {
  const struct token *next = opening->partner + 1;
  return next->kind == TOKEN_WORD || next->kind == TOKEN_NUMBER || token_is(next, "(") ||
         token_is_among(opening->partner - 1, SCALAR_TYPES);
}

static void rewrite_literal(struct clc *clc, struct token *opening) {
  // After a name, such as sizeof or a function's, the parentheses are no cast.
  if (opening[-1].kind == TOKEN_WORD && !token_is_among(opening - 1, "return else")) return;
  struct token *values = opening->partner + 1;
  if (token_is(opening->partner - 1, "]") && token_is(values, "{")) {
    clc_fail(clc, opening, "this backend does not support array literals; name the array");
  }
  const struct token *type = lone_word(opening);
  if (!type || token_has(type, NAME_POINTER_TYPE)) return;
  if (!token_has(type, NAME_VECTOR_TYPE) && token_is(values, "{")) {
    // C's literal of a struct, which NVRTC lacks.
    opening->instead = "__as_given<";
    opening->partner->instead = ">::type";
  }
  if (!token_has(type, NAME_VECTOR_TYPE) || !token_is_among(values, "( {")) return;
  if (token_is(values, "(") && is_cast(values)) return;
  opening->instead = "__make<";
  opening->partner->instead = ">";
  values->instead = "{";
  values->partner->instead = "}.value";
}

// ---- Components. The prelude's vectors have x to w and s0 to s9 as members.

static bool is_member(const struct token *token) {
  return token_is_among(token, "x y z w s0 s1 s2 s3 s4 s5 s6 s7 s8 s9");
}

// The prelude's type for any other selection, or NULL if the word is none.
static const char *selection_tag(struct clc *clc, const struct token *token) {
  const char *text = token->name->text;
  if (token->kind != TOKEN_WORD || is_member(token)) return NULL;
  if (token_is_among(token, "lo hi even odd")) return clc_format(clc, "__%s", text);
  bool is_numeric = (*text | 0x20) == 's';
  const char *letters = is_numeric ? "0123456789abcdef0123456789ABCDEF" : "xyzw";
  text += is_numeric;
  size_t count = strlen(text);
  if (strspn(text, letters) != count || count == 0 || (count > 4 && count != 8 && count != 16))
    return NULL;
  const char *lanes = "";
  for (size_t i = 0; i < count; i++) {
    lanes = clc_format(clc, "%s%s%d", lanes, i ? ", " : "",
                       (int)(strchr(letters, text[i]) - letters) % 16);
  }
  return clc_format(clc, "__lanes<%s>", lanes);
}

// Whether what the selection starts is assigned to, as in `(v.lo).x = 1`.
static bool is_written(struct token *selection) {
  struct token *next = selection + 1;
  while (token_is_among(next, ". [") ||
         (token_is(next, ")") && !token_is_among(next->partner - 1, "if while for"))) {
    next = token_is(next, ".") && next[1].kind != TOKEN_END ? next + 2 : token_skip(next);
  }
  return token_is_among(next, ASSIGNMENTS);
}

static void rewrite_selection(struct clc *clc, struct token *selection) {
  const char *tag = selection_tag(clc, selection);
  // After '{' or ',' it designates a field in an initialiser.
  if (!tag || token_is_among(selection - 2, "{ ,")) return;
  selection->instead =
      clc_format(clc, "%s(%s())", is_written(selection) ? "__write" : "__read", tag);
}

// The translator does not know whether `a.lo` selects from a vector, so a struct that has a field
// of such a name gets the same methods as one.
static void add_field_methods(struct clc *clc, struct token *opening) {
  for (struct token *token = opening + 1; token < opening->partner;) {
    bool is_anonymous = token_is(token, "{") && token_is(token->partner + 1, ";");
    const char *tag =
        token_is_among(token + 1, "; , [ __attribute__") ? selection_tag(clc, token) : NULL;
    const char *field = token->name->text;
    if (tag) {
      edit_before(
          clc, opening->partner,
          clc_format(
              clc,
              "auto &__read(%s) { return %s; } auto &__write(%s) { return %s; } "
              "auto &__read(%s) const { return %s; } auto &__write(%s) const { return %s; } "
              "auto &__read(%s) volatile { return %s; } auto &__write(%s) volatile { return %s; }",
              tag, field, tag, field, tag, field, tag, field, tag, field, tag, field));
    }
    token = is_anonymous ? token + 1 : token_skip(token);
  }
}

// NVRTC ignores `packed` and `aligned` after a struct's closing brace, and would lay it out
// wrongly.
static void move_attributes(struct clc *clc, struct token *token, struct token *keyword) {
  while (token_is_among(token, ATTRIBUTE_WORDS) && token_is(token + 1, "(")) {
    for (const struct token *last = token[1].partner; token <= last; token++) {
      edit_after(clc, keyword, token->instead ? token->instead : token->name->text);
      token->instead = "";
    }
  }
}

// A vector's operators assume that it is aligned, and g++ will not pack one. This takes a whole
// declaration, so that it sees `packed` wherever that stands.
static void refuse_packed_vectors(struct clc *clc, struct token *start) {
  struct token *end = start;
  bool has_body = false;
  for (; end->kind != TOKEN_END && !token_is_among(end, "; = ) }"); end = token_skip(end)) {
    if (token_is(end, "(") && !token_is_among(end - 1, ATTRIBUTE_WORDS)) return;
    has_body |= token_is(end, "{");
  }
  bool holds_vector = false;
  const struct token *packed = NULL;
  for (const struct token *token = start; token < end; token++) {
    holds_vector |= token_has(token, NAME_VECTOR_TYPE | NAME_HOLDS_VECTOR);
    if (token_is_among(token, "packed __packed__") && token_is_among(token + 1, ", )"))
      packed = token;
  }
  if (!holds_vector) return;
  if (packed && has_body) {
    clc_fail(clc, packed, "this backend does not support a vector in a packed struct");
  }
  for (struct token *token = start; token < end; token = token_skip(token)) {
    bool is_alias = token_is(start, "typedef") && token_is_among(token + 1, "; , [ __attribute__");
    if (token->kind == TOKEN_WORD && !token_is_among(token, qualifiers) &&
        (is_alias || token_is(token + 1, "{"))) {
      token->name->flags |= NAME_HOLDS_VECTOR;
    }
  }
}

static void rewrite_struct(struct clc *clc, struct token *keyword) {
  struct token *opening = keyword + 1;
  while (opening->kind == TOKEN_WORD ||
         (token_is(opening, "(") && token_is(opening - 1, "__attribute__"))) {
    opening = token_skip(opening);
  }
  if (!token_is(opening, "{")) return;
  move_attributes(clc, opening->partner + 1, keyword);
  bool is_anonymous_member = opening == keyword + 1 && token_is(opening->partner + 1, ";");
  if (!is_anonymous_member) add_field_methods(clc, opening);
}

// ---- Conditions

// Marks the names that a declaration with a vector type declares.
static void note_vector_values(struct token *type) {
  for (struct token *token = type + 1; token->kind != TOKEN_END && !token_is_among(token, "; ) }");
       token = token_skip(token)) {
    if (token_is(token, "{") && !token_is(token - 1, "=")) return;
    if (token->kind == TOKEN_WORD && token[-1].kind != TOKEN_NUMBER &&
        token_is_among(token + 1, "; , = [ ( )") &&
        (token[-1].kind == TOKEN_WORD || token_is_among(token - 1, "* ,"))) {
      token->name->flags |= NAME_VECTOR_VALUE;
    }
    // Another type begins, as in a list of parameters.
    if (token_is(token, ",") && token[1].kind == TOKEN_WORD &&
        (token[2].kind == TOKEN_WORD || token_is(token + 2, "*")))
      return;
  }
}

// It errs towards yes, which is harmless. A wrong no is a build error.
static bool may_be_vector(struct token *start, const struct token *end) {
  for (struct token *token = start; token < end; token++) {
    if (token_is_among(token, "any all dot length distance sizeof") && token_is(token + 1, "(")) {
      token = token[1].partner;
    } else if (token_has(token, NAME_VECTOR_TYPE | NAME_VECTOR_VALUE) ||
               (token->instead && strstr(token->instead, "__v") == token->instead) ||
               (token->instead && strstr(token->instead, "__convert") == token->instead) ||
               (token->instead && strstr(token->instead, "__as") == token->instead)) {
      struct token *next = token + 1;
      while (token_is(next, "[")) {
        next = token_skip(next);
      }
      if (!token_is(next, ".") || !is_member(next + 1)) return true;
    }
  }
  return false;
}

static struct token *condition_start(struct token *question) {
  struct token *token = question - 1;
  for (; token->kind != TOKEN_END; token--) {
    if (token_is_among(token,
                       "( [ { } ; , ? : return else do case = += -= *= /= %= &= |= ^= <<= >>="))
      break;
    if (token_is(token, ")") && token_is_among(token->partner - 1, "if while for")) break;
    if (token->partner) token = token->partner;
  }
  return token + 1;
}

// The ':' of a conditional, or with `is_last` the token after its last operand.
static struct token *operand_end(struct token *token, bool is_last) {
  for (int open = 0; token->kind != TOKEN_END && !token_is_among(token, ") ] } ;");
       token = token_skip(token)) {
    if (is_last && open == 0 && token_is(token, ",")) break;
    open += token_is(token, "?") - token_is(token, ":");
    if (open < 0) break;
  }
  return token;
}

// With a vector for its condition, ?: chooses lane by lane. The prelude tells the two apart.
static void rewrite_conditional(struct clc *clc, struct token *question) {
  struct token *start = condition_start(question);
  struct token *colon = operand_end(question + 1, false);
  if (!token_is(colon, ":") || !may_be_vector(start, question)) return;
  edit_before(clc, start, "__choose(");
  question->instead = ", [&] { return";
  colon->instead = "; }, [&] { return";
  edit_after(clc, operand_end(colon + 1, true) - 1, "; })");
}

void clc_rewrite_vectors(struct clc *clc) {
  for (struct token *token = clc->first; token->kind != TOKEN_END; token++) {
    if (token_is(token, "(")) rewrite_literal(clc, token);
    if (token_is_among(token, ". ->")) rewrite_selection(clc, token + 1);
    if (token_is_among(token, "typedef struct union")) refuse_packed_vectors(clc, token);
    if (token_is_among(token, "struct union")) rewrite_struct(clc, token);
    if (token_has(token, NAME_VECTOR_TYPE)) note_vector_values(token);
  }
  for (const struct clc_function *function = clc->functions; function; function = function->next) {
    for (struct token *token = function->body; token && token < function->body->partner; token++) {
      if (token_is(token, "?")) rewrite_conditional(clc, token);
    }
  }
}
