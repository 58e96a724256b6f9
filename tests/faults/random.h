// SplitMix64, for tests whose choices must follow from a seed.
#pragma once

#include <stddef.h>
#include <stdint.h>

static inline size_t random_below(uint64_t *state, size_t limit) {
  uint64_t bits = *state += 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return (bits ^ bits >> 31) % limit;
}
