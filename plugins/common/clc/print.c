// Writing the edited tokens out, on the lines that the user gave them.
#include <string.h>

#include "plugins/common/clc/clc.h"

const char *clc_function_name(const struct clc_function *function) {
  return function->name->instead ? function->name->instead : function->name->name->text;
}

void clc_print_place(const struct token *token, struct buffer *output) {
  buffer_print(output, "\n#line %d \"", token->line > 0 ? token->line : 1);
  for (const char *at = token->file; *at; at++) {
    buffer_append(output, strchr("\"\\\r\n", *at) ? "?" : at, 1);
  }
  buffer_append(output, "\"\n", 2);
}

static void print_part(const char *text, struct buffer *output) {
  if (!text || !*text) return;
  buffer_append(output, " ", 1);
  buffer_append(output, text, strlen(text));
}

void clc_print_program(const struct clc *clc, const char *runtime, struct buffer *output) {
  buffer_print(output, "#line 1 \"<built-ins>\"\n%s%s", clc_prelude, runtime);
  buffer_print(output, "namespace clc { namespace program { namespace {");
  for (const struct token *token = clc->first; token->kind != TOKEN_END; token++) {
    if (token->line != token[-1].line || token->file != token[-1].file)
      clc_print_place(token, output);
    print_part(token->before, output);
    print_part(token->instead ? token->instead : token->name->text, output);
    print_part(token->after, output);
  }
  buffer_print(output, "\n}}}\n");
}
