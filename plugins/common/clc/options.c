#include "common/clc/options.h"

#include <string.h>

// They permit shortcuts or concern warnings, so a build may disregard them.
static const char *const harmless_options[] = {
    "-w",
    "-Werror",
    "-g",
    "-cl-std=CL1.0",
    "-cl-std=CL1.1",
    "-cl-std=CL1.2",
    "-cl-denorms-are-zero",
    "-cl-finite-math-only",
    "-cl-fp32-correctly-rounded-divide-sqrt",
    "-cl-kernel-arg-info",
    "-cl-mad-enable",
    "-cl-no-signed-zeros",
    "-cl-opt-disable",
    "-cl-strict-aliasing",
    "-cl-uniform-work-group-size",
    "-cl-unsafe-math-optimizations",
};

static const char blanks[] = " \t\r\n";

// Double quotes keep blanks in a word. Returns false at the end of the text.
static bool append_word(const char **text, struct buffer *word) {
  const char *at = *text + strspn(*text, blanks);
  bool found = *at != '\0';
  for (bool quoted = false; *at && (quoted || !strchr(blanks, *at)); at++) {
    if (*at == '"') {
      quoted = !quoted;
      continue;
    }
    if (at[0] == '\\' && at[1] == '"') at++;
    buffer_append(word, at, 1);
  }
  *text = at;
  return found;
}

static anydev_status apply(const char **rest, struct buffer *word, struct clc_options *options) {
  TRY(buffer_status(word));
  const char *text = buffer_text(word);
  if (strncmp(text, "-D", 2) == 0 || strncmp(text, "-I", 2) == 0) {
    if (word->size == 2) append_word(rest, word);
    TRY(buffer_status(word));
    if (word->size == 2) return fail(ANYDEV_ERROR_BUILD, "the option %s needs a value", word->data);
    buffer_append(&options->preprocessor_words, word->data, word->size + 1);
    options->preprocessor_word_count++;
    return buffer_status(&options->preprocessor_words);
  }
  if (strcmp(text, "-cl-single-precision-constant") == 0) {
    options->single_precision_constants = true;
    return ANYDEV_OK;
  }
  if (strcmp(text, "-cl-fast-relaxed-math") == 0) {
    options->relaxed_math = true;
    return ANYDEV_OK;
  }
  for (size_t i = 0; i < COUNT_OF(harmless_options); i++) {
    if (strcmp(text, harmless_options[i]) == 0) return ANYDEV_OK;
  }
  return fail(ANYDEV_ERROR_BUILD, "\"%s\" is not an OpenCL C 1.2 build option", text);
}

anydev_status clc_options_parse(const char *text, struct clc_options *options) {
  anydev_status status = ANYDEV_OK;
  for (struct buffer word = {0}; status == ANYDEV_OK && append_word(&text, &word);
       buffer_free(&word)) {
    status = apply(&text, &word, options);
  }
  return status;
}

void clc_options_free(struct clc_options *options) {
  buffer_free(&options->preprocessor_words);
}
