// Broadcasts and votes in a work-group. Reductions and scans are in each target's collectives.cl.
#include "compiler/builtins/collectives.h"

// The second barrier keeps the next broadcast from overwriting the cell too soon.
#define BROADCASTS(T, lowest, highest)                                     \
  OVERLOAD T work_group_broadcast(T value, size_t x, size_t y, size_t z) { \
    local T *cell = __anydev_local_variable(sizeof(T));                    \
    size_t sender = (z * get_local_size(1) + y) * get_local_size(0) + x;   \
    if (get_local_linear_id() == sender) *cell = value;                    \
    barrier(CLK_LOCAL_MEM_FENCE);                                          \
    value = *cell;                                                         \
    barrier(CLK_LOCAL_MEM_FENCE);                                          \
    return value;                                                          \
  }                                                                        \
  OVERLOAD T work_group_broadcast(T value, size_t x, size_t y) {           \
    return work_group_broadcast(value, x, y, 0);                           \
  }                                                                        \
  OVERLOAD T work_group_broadcast(T value, size_t x) {                     \
    return work_group_broadcast(value, x, 0, 0);                           \
  }

FOR_WIDE_RANGES(BROADCASTS)

OVERLOAD int work_group_any(int vote) {
  return work_group_reduce_max(vote != 0);
}

OVERLOAD int work_group_all(int vote) {
  return work_group_reduce_min(vote != 0);
}
