// cl_ext_float_atomics. Every sum here is exact, so its order does not matter.
#include "check.h"

#define IN_MEMORY(T, cells)                                                                  \
  if (OWN_ID == 0) for (int i = 0; i < 4; i++) atomic_init(&cells[i], (T)0);                 \
  SYNC;                                                                                      \
  atomic_fetch_add(&cells[0], (T)0.5f);                                                      \
  atomic_fetch_sub_explicit(&cells[1], (T)one, memory_order_relaxed, memory_scope_device);   \
  atomic_fetch_min_explicit(&cells[2], (T)(3 - OWN_ID), memory_order_relaxed);               \
  atomic_fetch_max(&cells[3], (T)(OWN_ID - 3));                                              \
  SYNC;                                                                                      \
  CHECK(atomic_load(&cells[0]) == 0.5f * GROUP_SIZE && atomic_load(&cells[1]) == -GROUP_SIZE); \
  CHECK(atomic_load(&cells[2]) == 4 - GROUP_SIZE && atomic_load(&cells[3]) == GROUP_SIZE - 4); \
  SYNC;                                                                                      \
  if (OWN_ID == 0) CHECK(atomic_fetch_add(&cells[1], (T)1) == -GROUP_SIZE)

TEST(in_global_memory) {
  global atomic_float *cells = (global atomic_float *)zeros + 4 * get_group_id(0);
  IN_MEMORY(float, cells);
}

TEST(in_local_memory) {
  local atomic_float cells[4];
  IN_MEMORY(float, cells);
}

#if defined(__opencl_c_ext_fp64_global_atomic_add) && defined(__opencl_c_ext_fp64_local_atomic_min_max)
TEST(doubles_through_a_generic_pointer) {
  local atomic_double own[4];
  atomic_double *cells = own;
  if (get_group_id(0) == 0) cells = (global atomic_double *)zeros;
  IN_MEMORY(double, cells);
}
#endif
