// Sizes go in steps of 256 bytes up to 2 KiB, and then in eight steps to each doubling, so rounding
// wastes at most an eighth. A size that is a multiple of a power of two stays one.
#pragma once

#include <stddef.h>

enum {
  SMALL_MAX = 256 << 10, // larger blocks have a slab to themselves, and bypass the thread caches
  SMALL_CLASS_COUNT = 64,
  CLASS_COUNT = 8 * 53, // enough for 2^63 bytes
  KIND_COUNT = 3,
};

// `size` is above 0.
static inline unsigned size_class_of(size_t size) {
  unsigned step_bits = 60 - (unsigned)__builtin_clzll((size - 1) | 2048);
  return (step_bits - 8) * 8 + (unsigned)((size - 1) >> step_bits);
}

static inline size_t size_class_bytes(unsigned size_class) {
  if (size_class < 8) return (size_t)(size_class + 1) << 8;
  return (size_t)(size_class % 8 + 9) << (size_class / 8 + 7);
}
