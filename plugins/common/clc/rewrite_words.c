// The edits that single words and operators need: C++'s spellings, OpenCL's rules for shifts and
// division, the families of built-ins, and the hidden `__item`.
#include <stdlib.h>
#include <string.h>

#include "plugins/common/clc/clc.h"

static const struct {
  const char *words, *respelling;
} respellings[] = {
    // All memory is one address space here, and linkage is ours to choose.
    {"kernel __kernel global __global local __local private __private register inline __inline "
     "__inline__",
     ""},
    {"restrict __restrict__", "__restrict"},
    {"__attribute", "__attribute__"},
    {"_Bool", "bool"},
    {"_Static_assert", "static_assert"},
    {"typeof __typeof", "__typeof__"},
    // OpenCL takes a shift's count modulo the width, and dividing by zero must not trap. An operand
    // of our own in the middle brings the prelude's overloads into play, with the same precedence.
    {"<<", "<< __shift() <<"},
    {">>", ">> __shift() >>"},
    {"<<=", "<<= __shift() ="},
    {">>=", ">>= __shift() ="},
    {"/", "/ __divide() /"},
    {"%", "% __divide() %"},
    {"/=", "/= __divide() ="},
    {"%=", "%= __divide() ="},
};

// Ordinary names in C.
static const char cxx_keywords[] =
    "alignas alignof and and_eq bitand bitor catch char8_t char16_t char32_t class compl concept "
    "const_cast consteval constexpr constinit decltype delete dynamic_cast explicit export friend "
    "mutable namespace new noexcept not not_eq nullptr operator or or_eq protected public "
    "reinterpret_cast requires static_assert static_cast template this thread_local throw try "
    "typeid "
    "typename using virtual wchar_t xor xor_eq";

static const struct {
  const char *words, *feature;
} refusals[] = {
    {"image1d_t image1d_array_t image1d_buffer_t image2d_t image2d_array_t image3d_t sampler_t",
     "images"},
    {"half2 half3 half4 half8 half16", "arithmetic in half precision"},
    {"async_work_group_strided_copy", "strided copies"},
    {"ext_vector_type __ext_vector_type__", "vector types other than OpenCL's"},
    {"asm __asm __asm__", "inline assembly"},
};

// A C++ compiler may refuse OpenCL's own, and the outline has what we need from them. `const` would
// deny that a function reads its `__item`.
static const char opencl_attributes[] =
    "reqd_work_group_size work_group_size_hint vec_type_hint opencl_unroll_hint overloadable "
    "intel_reqd_sub_group_size const __const__";

static void prepare_names(struct clc *clc) {
  for (size_t i = 0; i < COUNT_OF(respellings); i++) {
    const char *words = respellings[i].words;
    for (struct name *name; (name = clc_next_name(clc, &words));) {
      name->respelling = respellings[i].respelling;
    }
  }
  for (size_t i = 0; i < COUNT_OF(refusals); i++) {
    const char *words = refusals[i].words;
    for (struct name *name; (name = clc_next_name(clc, &words));) {
      name->unsupported = refusals[i].feature;
    }
  }
  const char *words = cxx_keywords;
  for (struct name *name; (name = clc_next_name(clc, &words));) {
    name->respelling = clc_format(clc, "%s__", name->text);
  }
  // It would tell the compiler that other work-items leave the memory alone during a barrier.
  words = clc->has_barrier ? "restrict __restrict __restrict__" : "";
  for (struct name *name; (name = clc_next_name(clc, &words));) {
    name->respelling = "";
  }
}

// ---- Built-ins whose names hold their types, which become templates

static bool skip(const char **text, const char *prefix) {
  bool found = strncmp(*text, prefix, strlen(prefix)) == 0;
  if (found) *text += strlen(prefix);
  return found;
}

// The prelude's number for the suffix that ends `text`, or -1 if something else does.
static int rounding_of(const char *text) {
  static const char *const suffixes[] = {"", "_rte", "_rtz", "_rtp", "_rtn"};
  for (int i = 0; i < (int)COUNT_OF(suffixes); i++) {
    if (strcmp(text, suffixes[i]) == 0) return i;
  }
  return -1;
}

static const char *respell_conversion(struct clc *clc, const char *text, bool is_reinterpretation) {
  struct token type = {.name = clc_name(clc, text, strcspn(text, "_"))};
  if (!token_has(&type, NAME_VECTOR_TYPE) && !token_is_among(&type, SCALAR_TYPES)) {
    return NULL;
  }
  text += strlen(type.name->text);
  if (is_reinterpretation) return *text ? NULL : clc_format(clc, "__as<%s>", type.name->text);
  bool saturates = skip(&text, "_sat");
  int rounding = rounding_of(text);
  return rounding < 0
             ? NULL
             : clc_format(clc, "__convert<%s, %d, %d>", type.name->text, saturates, rounding);
}

static const char *respell_transfer(struct clc *clc, const char *text, const char *verb) {
  bool is_aligned = skip(&text, "a");
  bool is_half = skip(&text, "_half");
  char *end;
  long lanes = strtol(text, &end, 10);
  int rounding = rounding_of(end);
  if (rounding < 0 || lanes < 0 || lanes > 16) return NULL;
  if (!is_half)
    return lanes > 1 && !is_aligned && !*end ? clc_format(clc, "__%s<%ld>", verb, lanes) : NULL;
  if (lanes == 0) lanes = 1;
  return clc_format(clc, "__%s_half<%ld, %ld, %d>", verb, lanes,
                    is_aligned && lanes == 3 ? 4 : lanes, rounding);
}

static const char *respell_family(struct clc *clc, const char *text) {
  if (skip(&text, "convert_")) return respell_conversion(clc, text, false);
  if (skip(&text, "as_")) return respell_conversion(clc, text, true);
  if (skip(&text, "vload")) return respell_transfer(clc, text, "vload");
  return skip(&text, "vstore") ? respell_transfer(clc, text, "vstore") : NULL;
}

// The prelude passes a vector to the system's printf lane by lane, so "%v2hlf" becomes "%f,%f".
static const char *spread_format(struct clc *clc, const char *text) {
  for (const char *at = text; (at = strchr(at, '%'));) {
    const char *vector = at + 1 + strspn(at + 1, "-+ #0123456789.");
    if (*vector != 'v') {
      at = vector + (*vector != '\0');
      continue;
    }
    char *modifier;
    long lanes = strtol(vector + 1, &modifier, 10);
    if (strncmp(modifier, "hl", 2) == 0) modifier += 2;
    int length = (int)strspn(modifier, "hl") + 1;
    if (lanes < 2 || lanes > 16 || strlen(modifier) <= (size_t)length) return text;
    const char *lane = clc_format(clc, "%.*s%.*s", (int)(vector - at), at, length, modifier);
    const char *done = clc_format(clc, "%.*s%s", (int)(at - text), text, lane);
    while (--lanes) {
      done = clc_format(clc, "%s,%s", done, lane);
    }
    text = clc_format(clc, "%s%s", done, modifier + length);
    at = text + strlen(done);
  }
  return text;
}

// ---- Tokens

// C++ refuses a repeated const, which `constant const` would become.
static bool has_const_beside(const struct token *token) {
  for (int step = -1; step <= 1; step += 2) {
    for (const struct token *other = token + step; other->kind == TOKEN_WORD; other += step) {
      if (token_is(other, "const")) return true;
    }
  }
  return false;
}

static bool is_double_literal(const char *text) {
  bool is_hex = text[0] == '0' && (text[1] | 0x20) == 'x';
  return strchr("0123456789.", text[strlen(text) - 1]) && strpbrk(text, is_hex ? "pP" : ".eE");
}

static void pass_item(struct token *opening, const char *item, const char *with_more) {
  if (token_is(opening + 1, "void") && opening->partner == opening + 2) opening[1].instead = "";
  bool is_alone = opening->partner == opening + 1 || opening[1].instead;
  opening->instead = is_alone ? item : with_more;
}

static void rewrite_call(struct clc *clc, struct token *name) {
  struct token *opening = name + 1;
  if (token_has(name, NAME_TAKES_ITEM)) {
    if (!opening->instead) pass_item(opening, "(__item", "(__item,");
  } else if (token_is(name, "printf")) {
    for (struct token *part = opening + 1; part->kind == TOKEN_QUOTED; part++) {
      part->instead = spread_format(clc, part->name->text);
    }
  } else if (token_is(name, "vec_step")) {
    bool is_type =
        token_has(opening + 1, NAME_VECTOR_TYPE) || token_is_among(opening + 1, SCALAR_TYPES);
    name->instead = is_type ? "__vec_step<" : "__vec_step<decltype(+";
    opening->instead = is_type ? "" : "(";
    opening->partner->instead = is_type ? ">" : "))>";
  } else if (!name->instead) {
    name->instead = respell_family(clc, name->name->text);
  }
}

// C converts freely between enums and integers, so an enum's type becomes int, and its list is left
// to define the constants: `typedef enum { A } name` becomes `enum { A }; typedef int name`.
static void rewrite_enum(struct clc *clc, struct token *keyword) {
  struct token *opening = keyword + 1;
  if (opening->kind == TOKEN_WORD) (opening++)->instead = "";
  const struct token *attribute = token_is(opening, "{") ? opening->partner + 1 : keyword + 1;
  if (token_is_among(attribute, ATTRIBUTE_WORDS)) {
    clc_fail(clc, attribute, "this backend does not support attributes on an enum");
  }
  if (!token_is(opening, "{")) {
    keyword->instead = "int";
    return;
  }
  if (token_is(opening->partner + 1, ";")) return;
  const char *specifiers = "int";
  for (struct token *word = keyword - 1; word->kind == TOKEN_WORD; word--) {
    specifiers =
        clc_format(clc, "%s %s", word->instead ? word->instead : word->name->text, specifiers);
    word->instead = "";
  }
  opening->partner->instead = clc_format(clc, "}; %s", specifiers);
}

static void rewrite(struct clc *clc, struct token *token) {
  const char *text = token->name->text;
  if (token->name->unsupported) {
    clc_fail(clc, token, "'%s': this backend does not support %s", text, token->name->unsupported);
  }
  if (!token->instead) token->instead = token->name->respelling;
  if (token->kind == TOKEN_NUMBER && clc->single_precision_constants && is_double_literal(text)) {
    token->instead = clc_format(clc, "%sf", text);
  }
  // In C it is an int.
  if (token->kind == TOKEN_QUOTED && *text == '\'')
    token->instead = clc_format(clc, "int(%s)", text);
  if (token->kind != TOKEN_WORD) return;
  if (token_is_among(token, "constant __constant"))
    token->instead = has_const_beside(token) ? "" : "const";
  if (token_is(token, "enum")) rewrite_enum(clc, token);
  if (token_is(token + 1, "(")) rewrite_call(clc, token);
}

static void drop_opencl_attributes(struct token *opening) {
  for (struct token *token = opening; token < opening->partner; token++) {
    if (!token_is_among(token, opencl_attributes)) continue;
    const struct token *last = token_is(token + 1, "(") ? token[1].partner : token;
    for (struct token *part = token; part <= last; part++) {
      part->instead = "";
    }
  }
}

static void rewrite_function(struct clc *clc, const struct clc_function *function) {
  pass_item(function->name + 1, "(const __work_item &__item", "(const __work_item &__item,");
  bool returns_nothing = false;
  for (struct token *token = function->start; token < function->name; token = token_skip(token)) {
    returns_nothing = token_is(token, "void") || (returns_nothing && !token_is(token, "*"));
  }
  // C lets a function end without a value, and C++ compilers then run into the next one.
  if (function->body && !returns_nothing) edit_before(clc, function->body->partner, "return {};");
}

void clc_rewrite_words(struct clc *clc) {
  prepare_names(clc);
  for (const struct clc_function *function = clc->functions; function; function = function->next) {
    rewrite_function(clc, function);
  }
  for (struct token *token = clc->first; token->kind != TOKEN_END; token++) {
    rewrite(clc, token);
  }
  for (struct token *token = clc->first; token->kind != TOKEN_END; token++) {
    if (token_is_among(token, ATTRIBUTE_WORDS) && token_is(token + 1, "(")) {
      drop_opencl_attributes(token + 1);
    }
  }
}
