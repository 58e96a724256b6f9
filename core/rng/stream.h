// A place in an engine's stream, held by the host.
#pragma once

#include <stddef.h>

#include "core/rng/formulas.h"

struct stream {
  enum engine engine;
  struct counter counter;
  uint32_t phase; // words of Philox's current block that have been used
  uint32_t twister[TWISTER_WORDS];
};

// `engine` has been set.
void stream_seed(struct stream *stream, const uint32_t *seed, size_t seed_words);
void stream_skip(struct stream *stream, uint64_t words);

static inline size_t output_size(enum output output) {
  return output == UNIFORM_F64 || output == NORMAL_F64 ? sizeof(double) : sizeof(uint32_t);
}

// Values to write, which the next `count` words give.
struct order {
  enum output output;
  struct mapping mapping;
  void *out;
  size_t count;
};
