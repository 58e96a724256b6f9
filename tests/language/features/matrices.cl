// cl_anydev_matrix. The values are small integers, so the sums are exact.
#include "check.h"

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

// Rows are longer than a matrix, and each sub-group has an A and a C of its own.
enum { PITCH = 24, SQUARE = 16 * PITCH, MAX_SUB_GROUPS = 8 };

#define A(team, i, k) (((team) + 3 * (i) + 7 * (k)) % 11 - 5)
#define B(k, j) ((5 * (k) + (j) * (j)) % 13 - 6)
#define C(team, i, j) ((team)*1000 + (i)*16 + (j))

#define OPERANDS(space)                             \
  space half a[MAX_SUB_GROUPS * SQUARE] ALIGNED;    \
  space half b[SQUARE] ALIGNED, bt[SQUARE] ALIGNED; \
  space float c[MAX_SUB_GROUPS * SQUARE] ALIGNED
#define ALIGNED __attribute__((aligned(32)))

#define FOR_ELEMENTS                                                                          \
  for (int n = OWN_ID, team, i, j;                                                            \
       team = n / SQUARE, i = n % SQUARE / PITCH, j = n % PITCH, team < get_num_sub_groups(); \
       n += GROUP_SIZE)

static int product(int team, int i, int j) {
  int sum = 0;
  for (int k = 0; k < 16; k++)
    sum += A(team, i, k) * B(k, j);
  return sum;
}

#define MULTIPLY(times, start, start_value, right)                                         \
  SYNC;                                                                                    \
  FOR_ELEMENTS {                                                                           \
    a[n] = A(team, i, j);                                                                  \
    c[n] = C(team, i, j);                                                                  \
    if (team == 0) b[n] = B(i, j), bt[n] = B(j, i);                                        \
  }                                                                                        \
  SYNC;                                                                                    \
  {                                                                                        \
    uint own = get_sub_group_id() * SQUARE;                                                \
    anydev_matrix_c sum = start;                                                           \
    for (int turn = 0; turn < (times); turn++) {                                           \
      sum = anydev_matrix_mad(anydev_matrix_load_a(a + own, PITCH * one),                  \
                              anydev_matrix_load_##right(right, PITCH), sum);              \
      SYNC;                                                                                \
    }                                                                                      \
    anydev_matrix_store(sum, c + own, PITCH);                                              \
  }                                                                                        \
  SYNC;                                                                                    \
  FOR_ELEMENTS {                                                                           \
    CHECK(c[n] == (j < 16 ? (start_value) + (times)*product(team, i, j) : C(team, i, j))); \
  }

#define MULTIPLY_BOTH_WAYS                                            \
  MULTIPLY(1, anydev_matrix_load_c(c + own, PITCH), C(team, i, j), b) \
  MULTIPLY(3 * one, anydev_matrix_fill(0.5f), 0.5f, bt)

// LLVM's linker takes the first struct of a shape for all others.
TEST(a_struct_may_have_the_shape_of_a_matrix) {
  struct {
    float8 parts[4];
  } lookalike = {{(float8)one}};
  CHECK(lookalike.parts[one - 1].s7 == 1);
}

TEST(products_in_local_memory) {
  OPERANDS(local);
  MULTIPLY_BOTH_WAYS
}

OPERANDS(global);

TEST(products_in_global_memory) {
  MULTIPLY_BOTH_WAYS
}

static anydev_matrix_c squared(local const half *square, anydev_matrix_c sum) {
  return anydev_matrix_mad(anydev_matrix_load_a(square, 16), anydev_matrix_load_b(square, 16), sum);
}

TEST(sums_pass_the_range_of_half_and_one_sub_group_may_work_alone) {
  local half square[256] ALIGNED;
  local float result[256] ALIGNED;
  for (int n = OWN_ID; n < 256; n += GROUP_SIZE)
    square[n] = 1025 * one;
  SYNC;
  if (get_sub_group_id() == 1)
    anydev_matrix_store(squared(square, anydev_matrix_fill(0)), result, 16);
  SYNC;
  for (int n = OWN_ID; n < 256; n += GROUP_SIZE)
    NEAR(result[n], 16 * 1025.0f * 1025);
}
