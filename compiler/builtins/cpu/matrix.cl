// Matrices with no exchange between work-items. Each has its own rows of A and of C, and all of B.
#include "compiler/builtins/cpu/places.h"
#include "compiler/builtins/types.h"

enum { ORDER = 16, OWN_ROWS = ORDER / SUB_GROUP_SIZE };

// The work is in calls, since a kernel has many of these, and each would be long.
#define APART static OVERLOAD __attribute__((noinline))

static size_t own_start(uint stride) {
  return (size_t)get_sub_group_local_id() * OWN_ROWS * stride;
}

APART void transpose(private ushort *square) {
  for (uint row = 1; row < ORDER; row++) {
    for (uint column = 0; column < row; column++) {
      ushort below = square[row * ORDER + column];
      square[row * ORDER + column] = square[column * ORDER + row];
      square[column * ORDER + row] = below;
    }
  }
}

#define COPY_ROWS(Element, to_space, from_space)                                               \
  APART void copy_rows(to_space Element *to, size_t to_stride, const from_space Element *from, \
                       size_t from_stride, uint count) {                                       \
    for (uint row = 0; row < count; row++) {                                                   \
      vstore16(vload16(0, from + row * from_stride), 0, to + row * to_stride);                 \
    }                                                                                          \
  }

#define LOAD(space, name, Element, Bits, start, count, finish)                                  \
  OVERLOAD anydev_matrix_##name anydev_matrix_load_##name(const space Element *from,            \
                                                          uint stride) {                        \
    anydev_matrix_##name matrix;                                                                \
    copy_rows((private Bits *)&matrix, ORDER, (const space Bits *)from + start, stride, count); \
    finish((private Bits *)&matrix);                                                            \
    return matrix;                                                                              \
  }

#define ACCESSES(space)                                                                \
  COPY_ROWS(ushort, private, space)                                                    \
  COPY_ROWS(float, private, space)                                                     \
  COPY_ROWS(float, space, private)                                                     \
  LOAD(space, a, half, ushort, own_start(stride), OWN_ROWS, (void))                    \
  LOAD(space, b, half, ushort, 0, ORDER, (void))                                       \
  LOAD(space, bt, half, ushort, 0, ORDER, transpose)                                   \
  LOAD(space, c, float, float, own_start(stride), OWN_ROWS, (void))                    \
  OVERLOAD void anydev_matrix_store(anydev_matrix_c c, space float *to, uint stride) { \
    copy_rows(to + own_start(stride), stride, (private float *)&c, ORDER, OWN_ROWS);   \
  }
ACCESSES(global)
ACCESSES(local)

OVERLOAD anydev_matrix_c anydev_matrix_fill(float value) {
  return (anydev_matrix_c){{(float8)value, (float8)value, (float8)value, (float8)value}};
}

APART void add_product(private float *c, const private half *a, const private half *b) {
  for (uint row = 0; row < OWN_ROWS; row++) {
    float16 sum = vload16(row, c);
    for (uint k = 0; k < ORDER; k++) {
      sum += vload_half(row * ORDER + k, a) * vload_half16(k, b);
    }
    vstore16(sum, row, c);
  }
}

#define MAD(B)                                                                            \
  OVERLOAD anydev_matrix_c anydev_matrix_mad(anydev_matrix_a a, B b, anydev_matrix_c c) { \
    add_product((private float *)&c, (private half *)&a, (private half *)&b);             \
    return c;                                                                             \
  }
MAD(anydev_matrix_b)
MAD(anydev_matrix_bt)
