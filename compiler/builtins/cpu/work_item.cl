// A work-item's place, and how it meets the others. The compiler lowers the first two functions.
#include "compiler/builtins/cpu/places.h"
#include "compiler/builtins/primitives.h"
#include "compiler/builtins/types.h"

size_t __anydev_place(enum Place constant_place) __attribute__((const));

// Waits for those of the group that will come to this call, which need not be all.
void __anydev_barrier(void);

#define BY_DIMENSION(name, place, otherwise)                                      \
  OVERLOAD size_t name(uint dimension) {                                          \
    size_t x = __anydev_place(place), y = __anydev_place(place + 1);              \
    size_t z = __anydev_place(place + 2);                                         \
    return dimension == 0 ? x : dimension == 1 ? y : dimension == 2 ? z : otherwise; \
  }

BY_DIMENSION(get_global_id, GLOBAL_ID, 0)
BY_DIMENSION(get_global_size, GLOBAL_SIZE, 1)
BY_DIMENSION(get_global_offset, GLOBAL_OFFSET, 0)
BY_DIMENSION(get_local_id, LOCAL_ID, 0)
BY_DIMENSION(get_local_size, LOCAL_SIZE, 1)
BY_DIMENSION(get_enqueued_local_size, LOCAL_SIZE, 1)
BY_DIMENSION(get_group_id, GROUP_ID, 0)
BY_DIMENSION(get_num_groups, GROUP_COUNT, 1)

OVERLOAD uint get_work_dim(void) {
  return __anydev_place(DIMENSIONS);
}

OVERLOAD size_t get_global_linear_id(void) {
  size_t plane = get_global_id(2) - get_global_offset(2);
  size_t row = plane * get_global_size(1) + (get_global_id(1) - get_global_offset(1));
  return row * get_global_size(0) - get_global_offset(0) + get_global_id(0);
}

OVERLOAD size_t get_local_linear_id(void) {
  return __anydev_place(ITEM);
}

OVERLOAD void barrier(cl_mem_fence_flags flags) {
  __anydev_barrier();
}

OVERLOAD void work_group_barrier(cl_mem_fence_flags flags) {
  __anydev_barrier();
}

OVERLOAD void work_group_barrier(cl_mem_fence_flags flags, memory_scope scope) {
  atomic_work_item_fence(flags, memory_order_acq_rel, scope);
  __anydev_barrier();
}

// ---- Sub-groups

OVERLOAD uint get_sub_group_id(void) {
  return get_local_linear_id() / SUB_GROUP_SIZE;
}

OVERLOAD uint get_sub_group_local_id(void) {
  return get_local_linear_id() % SUB_GROUP_SIZE;
}

OVERLOAD uint get_num_sub_groups(void) {
  return (work_group_size() + SUB_GROUP_SIZE - 1) / SUB_GROUP_SIZE;
}

OVERLOAD uint get_enqueued_num_sub_groups(void) {
  return get_num_sub_groups();
}

OVERLOAD uint get_max_sub_group_size(void) {
  return SUB_GROUP_SIZE;
}

OVERLOAD uint get_sub_group_size(void) {
  uint rest = work_group_size() - get_sub_group_id() * SUB_GROUP_SIZE;
  return rest < SUB_GROUP_SIZE ? rest : SUB_GROUP_SIZE;
}

OVERLOAD void sub_group_barrier(cl_mem_fence_flags flags) {
  __anydev_barrier();
}

OVERLOAD void sub_group_barrier(cl_mem_fence_flags flags, memory_scope scope) {
  work_group_barrier(flags, scope);
}

// In both of these, the first barrier lets an earlier call finish with the memory.
uint __anydev_shuffle(uint value, uint lane) {
  local uint *cells = __anydev_local_variable(MAX_GROUP_SIZE * sizeof(uint));
  __anydev_barrier();
  cells[get_local_linear_id()] = value;
  __anydev_barrier();
  return cells[get_sub_group_id() * SUB_GROUP_SIZE + lane % SUB_GROUP_SIZE];
}

uint __anydev_ballot(bool vote) {
  local uint *votes = __anydev_local_variable(MAX_GROUP_SIZE / SUB_GROUP_SIZE * sizeof(uint));
  votes += get_sub_group_id();
  __anydev_barrier();
  *votes = 0;
  __anydev_barrier();
  __atomic_fetch_or(votes, (uint)vote << get_sub_group_local_id(), __ATOMIC_RELAXED);
  __anydev_barrier();
  return *votes;
}
