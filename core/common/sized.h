// Passing structs that start with their size between code of different ages.
#pragma once

#include <stdbool.h>
#include <string.h>

#include "core/common/error.h"

// Copies the prefix of `theirs` that both sides know, and zeroes the rest of `ours`.
static inline void sized_read(void *ours, size_t our_size, const void *theirs) {
  size_t their_size;
  memcpy(&their_size, theirs, sizeof their_size);
  memset(ours, 0, our_size);
  memcpy(ours, theirs, their_size < our_size ? their_size : our_size);
  memcpy(ours, &our_size, sizeof our_size);
}

// Whether a newer caller has set a field that we do not know, and so could not honour.
static inline bool sized_asks_for_more(size_t our_size, const void *theirs) {
  size_t their_size;
  memcpy(&their_size, theirs, sizeof their_size);
  for (size_t i = our_size; i < their_size; i++) {
    if (((const char *)theirs)[i]) return true;
  }
  return false;
}

#define fail_newer_field(type)   \
  fail(ANYDEV_ERROR_UNSUPPORTED, \
       "an " #type " sets a field that anydev " ANYDEV_VERSION_STRING " does not have")

// Returns the error for a struct that a public function cannot fill in.
#define REQUIRE_SIZED(theirs)                                               \
  if (!(theirs) || (theirs)->struct_size < sizeof(size_t))                  \
  return fail(ANYDEV_ERROR_INVALID_ARGUMENT, "%s: " #theirs "%s", __func__, \
              (theirs) ? "->struct_size is not set" : " is NULL")

// Fills in `theirs` up to the size that it states, with zeros for fields that we do not know.
static inline void sized_write(void *theirs, const void *ours) {
  size_t their_size;
  memcpy(&their_size, theirs, sizeof their_size);
  sized_read(theirs, their_size, ours);
}
