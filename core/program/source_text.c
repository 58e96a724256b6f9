#include "core/program/source_text.h"

#include <string.h>

#include "core/common/error.h"

anydev_status source_text_find(const char *data, size_t size, struct slice *text) {
  *text = (struct slice){data, size ? size : strlen(data)};
  // `sizeof` a string counts its NUL, and editors on Windows start files with a byte order mark.
  while (text->length && text->start[text->length - 1] == '\0') {
    text->length--;
  }
  slice_skip(text, "\xef\xbb\xbf");
  if (text->length == 0) return fail(ANYDEV_ERROR_INVALID_ARGUMENT, "the source is empty");
  if (!slice_has(*text, '\0')) return ANYDEV_OK;
  return fail(ANYDEV_ERROR_BUILD, "the source has a NUL byte: it is UTF-16 or not text");
}
