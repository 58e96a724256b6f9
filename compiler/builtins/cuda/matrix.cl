// Matrices on tensor cores. A share is the first part of its type, in an order that only the card
// knows. On some cards that depends on whether the matrix lay by rows or by columns.
#include "compiler/builtins/types.h"

#define ON_TENSOR_CORES OVERLOAD __attribute__((target("sm_70,ptx63")))

enum { BY_ROWS, BY_COLUMNS };

#define LOAD(space, name, Element, Word, instruction, order)                                  \
  ON_TENSOR_CORES anydev_matrix_##name anydev_matrix_load_##name(const space Element *from,   \
                                                                 uint stride) {               \
    anydev_matrix_##name matrix;                                                              \
    __hmma_m16n16k16_##instruction((private Word *)&matrix, (const space Word *)from, stride, \
                                   order);                                                    \
    return matrix;                                                                            \
  }

#define ACCESSES(space)                                                                       \
  LOAD(space, a, half, int, ld_a, BY_ROWS)                                                    \
  LOAD(space, b, half, int, ld_b, BY_ROWS)                                                    \
  LOAD(space, bt, half, int, ld_b, BY_COLUMNS)                                                \
  LOAD(space, c, float, float, ld_c_f32, BY_ROWS)                                             \
  ON_TENSOR_CORES void anydev_matrix_store(anydev_matrix_c c, space float *to, uint stride) { \
    __hmma_m16n16k16_st_c_f32(to, (private float *)&c, stride, BY_ROWS);                      \
  }
ACCESSES(global)
ACCESSES(local)

OVERLOAD anydev_matrix_c anydev_matrix_fill(float value) {
  anydev_matrix_c c;
  c.__parts[0] = value;
  return c;
}

#define MAD(B, order)                                                                            \
  ON_TENSOR_CORES anydev_matrix_c anydev_matrix_mad(anydev_matrix_a a, B b, anydev_matrix_c c) { \
    anydev_matrix_c sum;                                                                         \
    __hmma_m16n16k16_mma_f32f32((private float *)&sum, (private int *)&a, (private int *)&b,     \
                                (private float *)&c, order, /*saturates=*/0);                    \
    return sum;                                                                                  \
  }
MAD(anydev_matrix_b, BY_ROWS)
MAD(anydev_matrix_bt, BY_COLUMNS)
