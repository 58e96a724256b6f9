// The atomics of OpenCL C 3.0.
#include "check.h"

#define WITHIN_GROUP memory_order_relaxed, memory_scope_work_group

TEST(each_operation_returns_the_old_value) {
  local atomic_uint cells[1024];
  local atomic_uint *own = &cells[OWN_ID];
  uint expected = 1;
  atomic_init(own, 5u * one);
  CHECK(atomic_fetch_add(own, 3u) == 5 && atomic_fetch_sub_explicit(own, 2u, memory_order_release) == 8);
  CHECK(atomic_fetch_or_explicit(own, 9u, WITHIN_GROUP) == 6 && atomic_fetch_and(own, 13u) == 15 && atomic_fetch_xor(own, 1u) == 13);
  CHECK(atomic_fetch_min(own, UINT_MAX) == 12 && atomic_fetch_max(own, UINT_MAX) == 12 && atomic_exchange(own, 4u) == UINT_MAX);
  CHECK(!atomic_compare_exchange_strong(own, &expected, 7u) && expected == 4 && atomic_load(own) == 4);
  while (!atomic_compare_exchange_weak_explicit(own, &expected, 7u, memory_order_acq_rel, memory_order_acquire)) {}
  CHECK(expected == 4 && atomic_load_explicit(own, memory_order_acquire) == 7);
  atomic_store(own, 2u);
  CHECK(atomic_fetch_min((local atomic_int *)own, -one) == 2 && atomic_load_explicit(own, WITHIN_GROUP) == UINT_MAX);
}

TEST(a_release_publishes_to_other_groups) {
  global atomic_int *arrived = zeros, *sum = arrived + 1;
  global char *marks = (global char *)zeros + 16;
  int id = get_global_linear_id(), seen = atomic_load_explicit(sum, memory_order_relaxed);
  while (!atomic_compare_exchange_strong(sum, &seen, seen + id)) {}
  marks[id] = one;
  if (atomic_fetch_add_explicit(arrived, 1, memory_order_acq_rel, memory_scope_device) < RANGE_SIZE - 1) return;
  for (int i = 0; i < RANGE_SIZE; i++) CHECK(marks[i] == 1);
  CHECK(atomic_load(sum) == RANGE_SIZE * (RANGE_SIZE - 1) / 2);
}

TEST(one_work_item_sets_a_flag) {
  local atomic_flag flag;
  local atomic_int winners;
  if (get_local_linear_id() == 0) atomic_flag_clear(&flag), atomic_store_explicit(&winners, 0, WITHIN_GROUP);
  work_group_barrier(CLK_LOCAL_MEM_FENCE);
  if (!atomic_flag_test_and_set(&flag)) atomic_fetch_add_explicit(&winners, 1, WITHIN_GROUP);
  atomic_work_item_fence(CLK_LOCAL_MEM_FENCE, memory_order_acq_rel, memory_scope_work_group);
  work_group_barrier(CLK_LOCAL_MEM_FENCE, memory_scope_work_group);
  CHECK(atomic_load(&winners) == 1 && atomic_flag_test_and_set_explicit(&flag, memory_order_acquire));
}

#ifdef HAS_INT64_ATOMICS
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable

TEST(wide_and_real_types) {
  local atomic_long sum;
  local atomic_float real;
  if (OWN_ID == 0) atomic_init(&sum, -1L), atomic_store(&real, 0.0f);
  SYNC;
  atomic_fetch_add(&sum, 1L << 33);
  float seen = atomic_load(&real);
  while (!atomic_compare_exchange_weak(&real, &seen, seen + 0.5f)) {}
  SYNC;
  CHECK(atomic_load(&sum) == ((long)GROUP_SIZE << 33) - 1 && atomic_load(&real) == 0.5f * GROUP_SIZE);
}
#endif
