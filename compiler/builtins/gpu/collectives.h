// Reductions and scans on a GPU: a tree of shuffles in each sub-group, and then their totals in
// local memory. The target's file first defines MOST_SUB_GROUPS, and shuffle_word for a whole one.
#pragma once

#include "compiler/builtins/collectives.h"

#define FROM_LANE(T, lowest, highest)               \
  static OVERLOAD T from_lane(T value, uint lane) { \
    RETURN_SHUFFLED(T, shuffle_word, value, lane);  \
  }

FOR_NARROW_RANGES(FROM_LANE)
FOR_WIDE_RANGES(FROM_LANE)

// ---- In a sub-group. A scan reads only lower lanes, which even a partial one has.

#define IN_SUB_GROUP(T, operation, identity)                                                 \
  OVERLOAD T sub_group_scan_inclusive_##operation(T value) {                                 \
    uint lane = get_sub_group_local_id();                                                    \
    for (uint distance = 1; distance < get_max_sub_group_size(); distance *= 2) {            \
      T lower = from_lane(value, lane - distance);                                           \
      value = lane < distance ? value : operation(lower, value);                             \
    }                                                                                        \
    return value;                                                                            \
  }                                                                                          \
  OVERLOAD T sub_group_scan_exclusive_##operation(T value) {                                 \
    uint lane = get_sub_group_local_id();                                                    \
    T lower = from_lane(sub_group_scan_inclusive_##operation(value), lane - 1);              \
    return lane == 0 ? (T)identity : lower;                                                  \
  }                                                                                          \
  OVERLOAD T sub_group_reduce_##operation(T value) {                                         \
    return from_lane(sub_group_scan_inclusive_##operation(value), get_sub_group_size() - 1); \
  }

#define SUB_GROUP_FUNCTIONS(...) FOR_OPERATIONS(IN_SUB_GROUP, __VA_ARGS__)
FOR_NARROW_RANGES(SUB_GROUP_FUNCTIONS)
FOR_WIDE_RANGES(SUB_GROUP_FUNCTIONS)

// ---- In a work-group

static local void *sub_group_totals(void) {
  return __anydev_local_variable(MOST_SUB_GROUPS * sizeof(ulong));
}

// first_sub_groups_ combines the first `count` sub-groups, given each one's inclusive scan. Its
// second barrier keeps the next call from overwriting the totals too soon.
#define IN_WORK_GROUP(T, operation, identity)                                             \
  static OVERLOAD T first_sub_groups_##operation(T scanned, uint count) {                 \
    local T *totals = sub_group_totals();                                                 \
    if (get_sub_group_local_id() == get_sub_group_size() - 1)                             \
      totals[get_sub_group_id()] = scanned;                                               \
    barrier(CLK_LOCAL_MEM_FENCE);                                                         \
    T result = identity;                                                                  \
    for (uint i = 0; i < count; i++) {                                                    \
      result = operation(result, totals[i]);                                              \
    }                                                                                     \
    barrier(CLK_LOCAL_MEM_FENCE);                                                         \
    return result;                                                                        \
  }                                                                                       \
  OVERLOAD T work_group_reduce_##operation(T value) {                                     \
    T scanned = sub_group_scan_inclusive_##operation(value);                              \
    return first_sub_groups_##operation(scanned, get_num_sub_groups());                   \
  }                                                                                       \
  OVERLOAD T work_group_scan_inclusive_##operation(T value) {                             \
    T scanned = sub_group_scan_inclusive_##operation(value);                              \
    return operation(first_sub_groups_##operation(scanned, get_sub_group_id()), scanned); \
  }                                                                                       \
  OVERLOAD T work_group_scan_exclusive_##operation(T value) {                             \
    T scanned = sub_group_scan_inclusive_##operation(value);                              \
    T lower = from_lane(scanned, get_sub_group_local_id() - 1);                           \
    T before = first_sub_groups_##operation(scanned, get_sub_group_id());                 \
    return get_sub_group_local_id() == 0 ? before : operation(before, lower);             \
  }

#define WORK_GROUP_FUNCTIONS(...) FOR_OPERATIONS(IN_WORK_GROUP, __VA_ARGS__)
FOR_WIDE_RANGES(WORK_GROUP_FUNCTIONS)
