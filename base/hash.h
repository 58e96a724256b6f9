// Fast hashes, against accidents and not attacks. Saved files contain them, so they never change.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// XXH3, 64 bits.
uint64_t hash_bytes(const void *data, size_t size);

// XXH3, 128 bits: enough to stand for its input.
struct digest {
  uint64_t high, low;
};

struct digest digest_of(const void *data, size_t size);

static inline bool digest_equal(struct digest left, struct digest right) {
  return left.high == right.high && left.low == right.low;
}
