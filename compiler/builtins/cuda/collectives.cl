// Reductions and scans: a tree of shuffles in each warp, and then the warps' totals in local
// memory.
#include "compiler/builtins/collectives.h"
#include "compiler/builtins/cuda/nvvm.h"

enum { MAX_WARPS = 32 };

static uint shuffle_word(uint value, uint lane) {
  return nvvm_shuffle(WHOLE_WARP, value, lane, WARP_SIZE - 1);
}

#define FROM_LANE(T, lowest, highest)               \
  static OVERLOAD T from_lane(T value, uint lane) { \
    RETURN_SHUFFLED(T, shuffle_word, value, lane);  \
  }

FOR_NARROW_RANGES(FROM_LANE)
FOR_WIDE_RANGES(FROM_LANE)

// ---- In a sub-group. A scan reads only lower lanes, which even a partial warp has.

#define IN_SUB_GROUP(T, operation, identity)                                                 \
  OVERLOAD T sub_group_scan_inclusive_##operation(T value) {                                 \
    uint lane = get_sub_group_local_id();                                                    \
    for (uint distance = 1; distance < WARP_SIZE; distance *= 2) {                           \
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

static local void *warp_totals(void) {
  return __anydev_local_variable(MAX_WARPS * sizeof(ulong));
}

// first_warps_ combines the first `count` warps, given each one's inclusive scan. Its second
// barrier keeps the next call from overwriting the totals too soon.
#define IN_WORK_GROUP(T, operation, identity)                                        \
  static OVERLOAD T first_warps_##operation(T scanned, uint count) {                 \
    local T *totals = warp_totals();                                                 \
    if (get_sub_group_local_id() == get_sub_group_size() - 1)                        \
      totals[get_sub_group_id()] = scanned;                                          \
    barrier(CLK_LOCAL_MEM_FENCE);                                                    \
    T result = identity;                                                             \
    for (uint i = 0; i < count; i++) {                                               \
      result = operation(result, totals[i]);                                         \
    }                                                                                \
    barrier(CLK_LOCAL_MEM_FENCE);                                                    \
    return result;                                                                   \
  }                                                                                  \
  OVERLOAD T work_group_reduce_##operation(T value) {                                \
    T scanned = sub_group_scan_inclusive_##operation(value);                         \
    return first_warps_##operation(scanned, get_num_sub_groups());                   \
  }                                                                                  \
  OVERLOAD T work_group_scan_inclusive_##operation(T value) {                        \
    T scanned = sub_group_scan_inclusive_##operation(value);                         \
    return operation(first_warps_##operation(scanned, get_sub_group_id()), scanned); \
  }                                                                                  \
  OVERLOAD T work_group_scan_exclusive_##operation(T value) {                        \
    T scanned = sub_group_scan_inclusive_##operation(value);                         \
    T lower = from_lane(scanned, get_sub_group_local_id() - 1);                      \
    T before = first_warps_##operation(scanned, get_sub_group_id());                 \
    return get_sub_group_local_id() == 0 ? before : operation(before, lower);        \
  }

#define WORK_GROUP_FUNCTIONS(...) FOR_OPERATIONS(IN_WORK_GROUP, __VA_ARGS__)
FOR_WIDE_RANGES(WORK_GROUP_FUNCTIONS)
