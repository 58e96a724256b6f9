#include "common/clc/translate.h"

#include <string.h>

static const char group_functions[] = " get_local_id get_local_size get_group_id get_num_groups ";
static const char global_functions[] =
    " get_global_id get_global_size get_global_offset get_work_dim ";

// All memory is one address space here, and linkage is ours to choose.
static const char dropped_words[] =
    " kernel __kernel global __global local __local private __private register inline __inline "
    "__inline__ ";

// A C++ compiler may refuse these. The outline has what we need from them.
static const char opencl_attributes[] = " reqd_work_group_size work_group_size_hint vec_type_hint ";

// Ordinary names in C.
static const char cxx_keywords[] =
    " alignas alignof and and_eq asm bitand bitor catch char8_t char16_t char32_t class compl "
    "concept const_cast consteval constexpr constinit decltype delete dynamic_cast explicit export "
    "friend mutable namespace new noexcept not not_eq nullptr operator or or_eq protected public "
    "reinterpret_cast requires static_assert static_cast template this thread_local throw try "
    "typeid typename using virtual wchar_t xor xor_eq ";

static const struct {
  const char *from, *to;
} respellings[] = {
    {"restrict", "__restrict"},
    {"_Bool", "bool"},
    {"_Static_assert", "static_assert"},
    {"typeof", "__typeof__"},
    // OpenCL takes a shift's count modulo the width of its left operand. An operand of our own in
    // the middle brings the prelude's overloads into play, with the same precedence.
    {"<<", "<< __shift() <<"},
    {">>", ">> __shift() >>"},
    {"<<=", "<<= __shift() ="},
    {">>=", ">>= __shift() ="},
    // Likewise, dividing an integer by zero gives some value, and must not trap.
    {"/", "/ __divide() /"},
    {"%", "% __divide() %"},
    {"/=", "/= __divide() ="},
    {"%=", "%= __divide() ="},
};

static const struct {
  const char *words, *feature;
} refusals[] = {
    {" barrier work_group_barrier async_work_group_copy async_work_group_strided_copy ",
     "barriers"},
    {" image1d_t image1d_array_t image1d_buffer_t image2d_t image2d_array_t image3d_t sampler_t ",
     "images"},
    {" half ", "half precision"},
};

// ---- Checking

static bool is_vector_type(const struct token *token) {
  struct token element = *token;
  while (element.length && strchr("0123456789", element.text[element.length - 1])) {
    element.length--;
  }
  struct token width = {.text = token->text + element.length,
                        .length = token->length - element.length};
  return token_is_among(&width, " 2 3 4 8 16 ") &&
         token_is_among(&element,
                        " char uchar short ushort int uint long ulong float double half ");
}

static bool is_in_parameter_list(const struct clc_outline *outline, const struct token *token) {
  for (size_t i = 0; i < outline->count; i++) {
    const struct token *name = outline->functions[i].name;
    if (token > name && token < token_closing(name + 1)) return true;
  }
  return false;
}

static const char *unsupported_feature(const struct clc_unit *unit, const struct token *token) {
  for (size_t i = 0; i < COUNT_OF(refusals); i++) {
    if (token_is_among(token, refusals[i].words)) return refusals[i].feature;
  }
  if (is_vector_type(token)) return "vector types";
  if (token_is_among(token, " local __local ") && !is_in_parameter_list(&unit->outline, token)) {
    return "local variables";
  }
  return NULL;
}

anydev_status clc_unit_parse(struct clc_unit *unit, const char *preprocessed,
                             const struct clc_options *options) {
  unit->options = options;
  TRY(tokens_split(preprocessed, &unit->tokens));
  TRY(outline_build(tokens_first(&unit->tokens), &unit->outline));
  for (const struct token *token = tokens_first(&unit->tokens); token->kind != TOKEN_END; token++) {
    if (token->kind != TOKEN_WORD) continue;
    const char *feature = unsupported_feature(unit, token);
    if (feature) {
      return fail_at(token, "'%.*s': this backend does not support %s", TOKEN_ARGS(token), feature);
    }
    unit->sees_groups |= token_is_among(token, group_functions);
  }
  return ANYDEV_OK;
}

void clc_unit_free(struct clc_unit *unit) {
  buffer_free(&unit->tokens.storage);
  buffer_free(&unit->outline.storage);
}

// ---- Printing

// C++ refuses a repeated const, which `constant const` would become.
static bool has_const_beside(const struct token *token) {
  for (int step = -1; step <= 1; step += 2) {
    for (const struct token *other = token + step; other->kind == TOKEN_WORD; other += step) {
      if (token_is(other, "const")) return true;
    }
  }
  return false;
}

static bool is_double_literal(const struct token *token) {
  size_t length = (size_t)token->length;
  bool is_hex = length > 2 && strchr("xX", token->text[1]);
  return token->kind == TOKEN_NUMBER && strchr("0123456789.", token->text[length - 1]) &&
         strcspn(token->text, is_hex ? "pP" : ".eE") < length;
}

static void print_token(const struct clc_unit *unit, const struct token *token,
                        struct buffer *output) {
  if (token_is_among(token, dropped_words)) return;
  if (token_is_among(token, " constant __constant ")) {
    if (!has_const_beside(token)) buffer_print(output, " const");
    return;
  }
  for (size_t i = 0; i < COUNT_OF(respellings); i++) {
    if (!token_is(token, respellings[i].from)) continue;
    buffer_print(output, " %s", respellings[i].to);
    return;
  }
  const char *suffix = token_is_among(token, cxx_keywords) ? "__" : "";
  if (unit->options->single_precision_constants && is_double_literal(token)) suffix = "f";
  buffer_print(output, " %.*s%s", TOKEN_ARGS(token), suffix);
}

void clc_print_tokens(const struct clc_unit *unit, const struct token *start,
                      const struct token *end, struct buffer *output) {
  for (const struct token *token = start; token < end; token++) {
    print_token(unit, token, output);
  }
}

void clc_print_place(const struct token *token, struct buffer *output) {
  buffer_print(output, "\n#line %d \"%.*s\"\n", token->line > 0 ? token->line : 1,
               token->file_length, token->file);
}

static bool takes_item(const struct clc_unit *unit, const struct token *name) {
  return name->kind == TOKEN_WORD && token_is(name + 1, "(") &&
         (token_is_among(name, group_functions) || token_is_among(name, global_functions) ||
          outline_has_function(&unit->outline, name));
}

// Prints the opening of a call or a parameter list, and returns the last token that it used.
static const struct token *print_item(const struct token *name, bool is_declaration,
                                      struct buffer *output) {
  const struct token *last = name + 1;
  if (token_is(last + 1, "void") && token_is(last + 2, ")")) last++;
  buffer_print(output, "(%s__item%s", is_declaration ? "const __work_item &" : "",
               token_is(last + 1, ")") ? "" : ",");
  return last;
}

void clc_print_program(const struct clc_unit *unit, struct buffer *output) {
  buffer_print(output, "namespace clc { namespace program { namespace {");
  const struct token *token = tokens_first(&unit->tokens);
  for (int brace_depth = 0; token->kind != TOKEN_END; token++) {
    if (token->line != token[-1].line || token->file != token[-1].file) {
      clc_print_place(token, output);
    }
    brace_depth += token_is(token, "{") - token_is(token, "}");
    if (token_is_among(token, opencl_attributes) && token_is(token + 1, "(")) {
      token = token_closing(token + 1);
      continue;
    }
    print_token(unit, token, output);
    if (takes_item(unit, token)) token = print_item(token, brace_depth == 0, output);
  }
  buffer_print(output, "\n}}}\n");
}
