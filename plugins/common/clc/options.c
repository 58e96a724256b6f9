// The options of an OpenCL C build.
#include <string.h>

#include "base/words.h"
#include "plugins/common/clc/clc.h"

// They permit shortcuts or concern warnings, so a build may disregard them.
static const char *const harmless_options[] = {
    "-w",
    "-Werror",
    "-g",
    "-cl-std=CL1.0",
    "-cl-std=CL1.1",
    "-cl-std=CL1.2",
    "-cl-finite-math-only",
    "-cl-fp32-correctly-rounded-divide-sqrt",
    "-cl-kernel-arg-info",
    "-cl-no-signed-zeros",
    "-cl-opt-disable",
    "-cl-strict-aliasing",
    "-cl-uniform-work-group-size",
};

static void define(struct clc *clc, char *definition) {
  // A line break would end the directive.
  for (char *at = definition; (at = strpbrk(at, "\r\n"));) {
    *at = ' ';
  }
  const char *name = strsep(&definition, "=");
  clc->definitions =
      clc_format(clc, "%s#define %s %s \n", clc->definitions, name, definition ? definition : "1");
}

static void add_folder(struct clc *clc, const char *path) {
  struct clc_folder **end = &clc->include_folders;
  while (*end) {
    end = &(*end)->next;
  }
  *end = clc_alloc(clc, sizeof **end);
  (*end)->path = path;
}

static void apply_flag(struct clc *clc, const char *word) {
  const struct {
    const char *name;
    bool *flag;
  } flags[] = {
      {"-cl-single-precision-constant", &clc->single_precision_constants},
      {"-cl-fast-relaxed-math", &clc->relaxed_math},
      {"-cl-mad-enable", &clc->enables_mad},
      {"-cl-unsafe-math-optimizations", &clc->enables_mad},
      {"-cl-denorms-are-zero", &clc->flushes_denormals},
  };
  for (size_t i = 0; i < COUNT_OF(flags); i++) {
    if (strcmp(word, flags[i].name) != 0) continue;
    *flags[i].flag = true;
    return;
  }
  for (size_t i = 0; i < COUNT_OF(harmless_options); i++) {
    if (strcmp(word, harmless_options[i]) == 0) return;
  }
  clc_fail(clc, NULL, "\"%s\" is not an OpenCL C 1.2 build option", word);
}

void clc_read_options(struct clc *clc, const char *text) {
  clc->definitions = "";
  char *rest = memcpy(clc_alloc(clc, strlen(text) + 1), text, strlen(text));
  for (char *word; (word = cut_word(&rest));) {
    if (word[0] != '-' || (word[1] != 'D' && word[1] != 'I')) {
      apply_flag(clc, word);
      continue;
    }
    char *value = word[2] ? word + 2 : cut_word(&rest);
    if (!value) clc_fail(clc, NULL, "the option %s needs a value", word);
    if (word[1] == 'D') define(clc, value);
    if (word[1] == 'I') add_folder(clc, value);
  }
  if (clc->relaxed_math) define(clc, (char[]){"__FAST_RELAXED_MATH__"});
}
