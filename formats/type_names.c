#include "formats/type_names.h"

#include <stdio.h>
#include <string.h>

size_t size_of_built_in_type(struct slice name) {
  static const struct {
    const char *name;
    size_t size;
  } scalars[] = {{"char", 1}, {"short", 2}, {"int", 4},   {"long", 8},
                 {"half", 2}, {"float", 4}, {"double", 8}};
  static const struct {
    const char *suffix;
    size_t lanes;
  } widths[] = {{"", 1}, {"2", 2}, {"3", 4}, {"4", 4}, {"8", 8}, {"16", 16}};
  char copy[32];
  snprintf(copy, sizeof copy, "%.*s", SLICE_ARGS(name));
  const char *rest = copy;
  bool is_unsigned = text_skip(&rest, "unsigned ") || text_skip(&rest, "u");
  for (size_t i = 0; i < (is_unsigned ? 4 : COUNT_OF(scalars)); i++) {
    const char *suffix = rest;
    if (!text_skip(&suffix, scalars[i].name)) continue;
    for (size_t j = 0; j < COUNT_OF(widths); j++) {
      if (strcmp(suffix, widths[j].suffix) == 0) return scalars[i].size * widths[j].lanes;
    }
  }
  return 0;
}
