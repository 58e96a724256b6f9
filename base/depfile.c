#include "base/depfile.h"

#include <string.h>

static void put_path(struct buffer *rule, const char *path) {
  for (; *path; path++) {
    if (strchr(" \t#", *path)) buffer_append(rule, "\\", 1);
    if (*path == '$') buffer_append(rule, "$", 1);
    buffer_append(rule, path, 1);
  }
}

void depfile_begin(struct buffer *rule, const char *output) {
  put_path(rule, output);
  buffer_print(rule, ":\n");
}

void depfile_add(struct buffer *rule, const char *input) {
  if (rule->failed) return;
  buffer_set_size(rule, rule->size - 1);
  buffer_print(rule, " \\\n  ");
  put_path(rule, input);
  buffer_print(rule, "\n");
}
