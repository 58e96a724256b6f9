// Reductions and scans through local memory. Here a shuffle costs as much as a barrier, so each of
// these has two barriers in place of a tree of shuffles.
//
// Each work-item has a cell, which others touch only between the two.
#include "compiler/builtins/collectives.h"
#include "compiler/builtins/cpu/places.h"

#define CELLS(T, lowest, highest)                                     \
  static local T *cells_of_##T(void) {                                \
    return __anydev_local_variable((MAX_GROUP_SIZE + 1) * sizeof(T)); \
  }

FOR_NARROW_RANGES(CELLS)
FOR_WIDE_RANGES(CELLS)

// ---- In a sub-group, each work-item combines the first `count` cells for itself

#define IN_SUB_GROUP(T, operation, identity)                           \
  static OVERLOAD T first_##operation(T value, uint count) {           \
    local T *cells = cells_of_##T();                                   \
    cells[get_local_linear_id()] = value;                              \
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);                            \
    cells += get_sub_group_id() * SUB_GROUP_SIZE;                      \
    T result = identity;                                               \
    for (uint i = 0; i < SUB_GROUP_SIZE; i++) {                        \
      T cell = cells[i];                                               \
      result = operation(result, (T)(i < count ? cell : (T)identity)); \
    }                                                                  \
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);                            \
    return result;                                                     \
  }                                                                    \
  OVERLOAD T sub_group_reduce_##operation(T value) {                   \
    return first_##operation(value, get_sub_group_size());             \
  }                                                                    \
  OVERLOAD T sub_group_scan_inclusive_##operation(T value) {           \
    return first_##operation(value, get_sub_group_local_id() + 1);     \
  }                                                                    \
  OVERLOAD T sub_group_scan_exclusive_##operation(T value) {           \
    return first_##operation(value, get_sub_group_local_id());         \
  }

#define SUB_GROUP_FUNCTIONS(...) FOR_OPERATIONS(IN_SUB_GROUP, __VA_ARGS__)
FOR_NARROW_RANGES(SUB_GROUP_FUNCTIONS)
FOR_WIDE_RANGES(SUB_GROUP_FUNCTIONS)

// ---- In a work-group, the first work-item does it for all. The total has a cell of its own.

#define IN_WORK_GROUP(T, operation, identity)                 \
  static OVERLOAD T whole_##operation(T value, bool scans) {  \
    local T *cells = cells_of_##T();                          \
    size_t own = get_local_linear_id();                       \
    cells[own] = value;                                       \
    barrier(CLK_LOCAL_MEM_FENCE);                             \
    if (own == 0) {                                           \
      T total = identity;                                     \
      for (size_t i = 0; i < work_group_size(); i++) {        \
        T cell = cells[i];                                    \
        if (scans) cells[i] = total;                          \
        total = operation(total, cell);                       \
      }                                                       \
      cells[MAX_GROUP_SIZE] = total;                          \
    }                                                         \
    barrier(CLK_LOCAL_MEM_FENCE);                             \
    return scans ? cells[own] : cells[MAX_GROUP_SIZE];        \
  }                                                           \
  OVERLOAD T work_group_reduce_##operation(T value) {         \
    return whole_##operation(value, false);                   \
  }                                                           \
  OVERLOAD T work_group_scan_exclusive_##operation(T value) { \
    return whole_##operation(value, true);                    \
  }                                                           \
  OVERLOAD T work_group_scan_inclusive_##operation(T value) { \
    return operation(whole_##operation(value, true), value);  \
  }

#define WORK_GROUP_FUNCTIONS(...) FOR_OPERATIONS(IN_WORK_GROUP, __VA_ARGS__)
FOR_WIDE_RANGES(WORK_GROUP_FUNCTIONS)
