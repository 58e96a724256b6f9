// A plugin's native form of a program: a mark of 7 characters, a byte for the variant of device
// that the code was built for, and then the plugin's fields, as in base/wire.h.
//
// The core wraps this with a version and a checksum. The mark is there because program_create is
// also given drivers' own binaries. Users keep saved programs, so new fields need a new mark.
#pragma once

#include <assert.h>
#include <string.h>

#include "base/wire.h"

enum { SAVED_MARK_SIZE = 7 };

struct saved {
  uint8_t variant;
  struct wire_reader fields;
};

static inline void saved_begin(struct buffer *binary, const char *mark, uint8_t variant) {
  assert(binary->size == 0 && strlen(mark) == SAVED_MARK_SIZE);
  buffer_append(binary, mark, SAVED_MARK_SIZE);
  buffer_append(binary, &variant, 1);
}

// False if the binary lacks the mark.
static inline bool saved_open(struct slice binary, const char *mark, struct saved *saved) {
  struct wire_reader whole = {binary, false};
  saved->fields = whole;
  struct slice head = wire_take(&saved->fields, SAVED_MARK_SIZE + 1);
  if (saved->fields.failed || memcmp(head.start, mark, SAVED_MARK_SIZE) != 0) return false;
  saved->variant = (uint8_t)head.start[SAVED_MARK_SIZE];
  return true;
}

// Once all fields have been read.
static inline bool saved_is_whole(const struct saved *saved) {
  return !saved->fields.failed && !saved->fields.rest.length;
}
