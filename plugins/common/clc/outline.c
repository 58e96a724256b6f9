#include "common/clc/outline.h"

static bool is_attribute(const struct token *token) {
  return token_is_among(token, " __attribute__ __attribute ") && token_is(token + 1, "(");
}

static void note_attributes(const struct token *opening, struct clc_function *function) {
  for (const struct token *token = opening, *end = token_closing(opening); token < end; token++) {
    if (token_is(token, "reqd_work_group_size") && token_is(token + 1, "(")) {
      function->group_size = token + 1;
    }
  }
}

// Reads one file-scope declaration, and returns its last token. `name` stays NULL unless it
// declares a function.
static const struct token *read_declaration(const struct token *token,
                                            struct clc_function *function) {
  *function = (struct clc_function){.start = token};
  bool is_data = false;
  for (; token->kind != TOKEN_END && !token_is(token, ";"); token++) {
    is_data |= token_is_among(token, " typedef = ");
    function->is_kernel |= token_is_among(token, " kernel __kernel ");
    if (is_attribute(token)) {
      note_attributes(++token, function);
    } else if (token->kind == TOKEN_WORD && token_is(token + 1, "(") && !token_is(token + 2, "*")) {
      if (!is_data && !function->name) function->name = token;
    } else if (token_is(token, "{") && function->name) {
      function->body = token;
      return token_closing(token);
    }
    if (token_is_among(token, " ( [ { ")) token = token_closing(token);
    if (token->kind == TOKEN_END) break;
  }
  return token;
}

anydev_status outline_build(const struct token *first, struct clc_outline *outline) {
  for (const struct token *token = first; token->kind != TOKEN_END; token++) {
    struct clc_function function;
    token = read_declaration(token, &function);
    if (token->kind == TOKEN_END) {
      return fail_at(function.start, "%s",
                     "the source ends inside this declaration: a ';' or a bracket is missing");
    }
    if (function.name) buffer_append(&outline->storage, &function, sizeof function);
  }
  outline->functions = (const void *)outline->storage.data;
  outline->count = outline->storage.size / sizeof *outline->functions;
  return buffer_status(&outline->storage);
}

bool outline_has_function(const struct clc_outline *outline, const struct token *name) {
  for (size_t i = 0; i < outline->count; i++) {
    if (tokens_equal(outline->functions[i].name, name)) return true;
  }
  return false;
}

// Within a parameter list, whose brackets are known to match.
static const struct token *step_over(const struct token *token) {
  return (token_is_among(token, " ( [ ") ? token_closing(token) : token) + 1;
}

bool outline_next_parameter(const struct clc_function *function, struct clc_parameter *parameter) {
  const struct token *opening = function->name + 1;
  const struct token *closing = token_closing(opening);
  const struct token *start = (parameter->end ? parameter->end : opening) + 1;
  if (start >= closing || (token_is(start, "void") && start + 1 == closing)) return false;
  const struct token *end = start;
  while (end < closing && !token_is(end, ",")) {
    end = step_over(end);
  }
  *parameter = (struct clc_parameter){start, end};
  return true;
}

bool parameter_is_local(const struct clc_parameter *parameter) {
  for (const struct token *token = parameter->start; token < parameter->end; token++) {
    if (token_is_among(token, " local __local ")) return true;
  }
  return false;
}

void parameter_print_type(const struct clc_parameter *parameter, struct buffer *output) {
  static const char qualifiers[] =
      " const volatile restrict __restrict __restrict__ global __global local __local constant "
      "__constant private __private ";
  const struct token *name = parameter->start;
  for (const struct token *token = name; token < parameter->end; token = step_over(token)) {
    if (token->kind == TOKEN_WORD && !is_attribute(token)) name = token;
  }
  const char *separator = "";
  for (const struct token *token = parameter->start; token < parameter->end;
       token = step_over(token)) {
    if (token_is_among(token, " * [ ")) {
      buffer_print(output, "*");
    } else if (token->kind == TOKEN_WORD && token != name && !is_attribute(token) &&
               !token_is_among(token, qualifiers)) {
      buffer_print(output, "%s%.*s", separator, TOKEN_ARGS(token));
      separator = " ";
    }
  }
}
