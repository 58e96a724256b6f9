// Matrices on a GPU, without tensor cores. A work-item has one row of each, or two in a sub-group
// of eight, and reads the rest of B from the others. In a sub-group of 32, each row is held twice.
#pragma once

#include "compiler/builtins/primitives.h"
#include "compiler/builtins/types.h"

enum { ORDER = 16 };

static bool has_two_rows(void) {
  return get_max_sub_group_size() < ORDER;
}

// Where the work-item's first or second row starts.
static size_t start_of(uint which, uint stride) {
  uint row = get_sub_group_local_id() % ORDER + (has_two_rows() ? which * ORDER / 2 : 0);
  return (size_t)row * stride;
}

static anydev_matrix_c sums(float16 first, float16 second) {
  return (anydev_matrix_c){{first.lo, first.hi, second.lo, second.hi}};
}

#define FIRST_SUMS(c) (float16)(c.__parts[0], c.__parts[1])
#define SECOND_SUMS(c) (float16)(c.__parts[2], c.__parts[3])

#define LOAD_HALVES(space, name)                                                                  \
  OVERLOAD anydev_matrix_##name anydev_matrix_load_##name(const space half *from, uint stride) {  \
    return (anydev_matrix_##name){{vload8(0, (const space uint *)(from + start_of(0, stride))),   \
                                   vload8(0, (const space uint *)(from + start_of(1, stride)))}}; \
  }

#define ACCESSES(space)                                                                          \
  LOAD_HALVES(space, a)                                                                          \
  LOAD_HALVES(space, b)                                                                          \
  LOAD_HALVES(space, bt)                                                                         \
  OVERLOAD anydev_matrix_c anydev_matrix_load_c(const space float *from, uint stride) {          \
    return sums(vload16(0, from + start_of(0, stride)), vload16(0, from + start_of(1, stride))); \
  }                                                                                              \
  OVERLOAD void anydev_matrix_store(anydev_matrix_c c, space float *to, uint stride) {           \
    if (get_sub_group_local_id() < ORDER) vstore16(FIRST_SUMS(c), 0, to + start_of(0, stride));  \
    if (has_two_rows()) vstore16(SECOND_SUMS(c), 0, to + start_of(1, stride));                   \
  }
ACCESSES(global)
ACCESSES(local)

OVERLOAD anydev_matrix_c anydev_matrix_fill(float value) {
  return sums(value, value);
}

// ---- Products. Vectors turn round as the loops go, since an index would put them in memory.

static float16 reals(uint8 halves) {
  return convert_float16(as_half16(halves));
}

static float16 row_of(uint8 first, uint8 second, uint row) {
  uint8 words = has_two_rows() && row >= ORDER / 2 ? second : first;
#pragma unroll
  for (int i = 0; i < 8; i++) {
    words[i] = __anydev_shuffle(words[i], row % get_max_sub_group_size());
  }
  return reals(words);
}

static float16 turned(float16 x) {
  return x.s123456789abcdef0;
}

static float16 turned_with_dot(float16 sum, float16 a, float16 column) {
#pragma unroll
  for (int k = 0; k < ORDER; k++) {
    sum.s0 += a[k] * column[k];
  }
  return turned(sum);
}

OVERLOAD anydev_matrix_c anydev_matrix_mad(anydev_matrix_a a, anydev_matrix_b b,
                                           anydev_matrix_c c) {
  float16 first = FIRST_SUMS(c), first_a = reals(a.__parts[0]);
  float16 second = SECOND_SUMS(c), second_a = reals(a.__parts[1]);
#pragma nounroll
  for (uint k = 0; k < ORDER; k++, first_a = turned(first_a), second_a = turned(second_a)) {
    float16 row = row_of(b.__parts[0], b.__parts[1], k);
    first += first_a.s0 * row;
    second += second_a.s0 * row;
  }
  return sums(first, second);
}

OVERLOAD anydev_matrix_c anydev_matrix_mad(anydev_matrix_a a, anydev_matrix_bt b,
                                           anydev_matrix_c c) {
  float16 first = FIRST_SUMS(c), second = SECOND_SUMS(c);
#pragma nounroll
  for (uint j = 0; j < ORDER; j++) {
    float16 column = row_of(b.__parts[0], b.__parts[1], j);
    first = turned_with_dot(first, reals(a.__parts[0]), column);
    second = turned_with_dot(second, reals(a.__parts[1]), column);
  }
  return sums(first, second);
}
