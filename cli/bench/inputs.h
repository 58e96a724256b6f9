// The inputs of the works. The programs in benchmarks/ use them too.
#pragma once

#include <stddef.h>
#include <stdint.h>

// No result equals it, so it shows what was never written.
#define POISON (-1.0F)

static inline uint32_t scramble(size_t number) {
  uint32_t bits = (uint32_t)number * 0x9e3779b1U;
  return (bits ^ bits >> 15) * 0x85ebca6bU;
}

// A whole number below 16, so that sums of products are exact in any order. `array` tells one input
// from another.
static inline float input_at(unsigned array, size_t index) {
  return (float)(int)(scramble(index + array * 0x3779b1U) >> 28);
}

static inline void write_input(float *values, unsigned array, size_t count) {
  for (size_t i = 0; i < count; i++) {
    values[i] = input_at(array, i);
  }
}
