// The atomics and fences of OpenCL C 1.2. These atomics order no other access.
#include "compiler/builtins/types.h"

// The casts drop `volatile`, which would keep a target from simplifying the operation.
#define UPDATE(name, space, T, builtin)                           \
  OVERLOAD T name(volatile space T *object, T operand) {          \
    return builtin((space T *)object, operand, __ATOMIC_RELAXED); \
  }

#define IN_SPACE(prefix, space, T)                                                              \
  UPDATE(prefix##add, space, T, __atomic_fetch_add)                                             \
  UPDATE(prefix##sub, space, T, __atomic_fetch_sub)                                             \
  UPDATE(prefix##min, space, T, __atomic_fetch_min)                                             \
  UPDATE(prefix##max, space, T, __atomic_fetch_max)                                             \
  UPDATE(prefix##and, space, T, __atomic_fetch_and)                                             \
  UPDATE(prefix## or, space, T, __atomic_fetch_or)                                              \
  UPDATE(prefix## xor, space, T, __atomic_fetch_xor)                                            \
  UPDATE(prefix##xchg, space, T, __atomic_exchange_n)                                           \
  OVERLOAD T prefix##inc(volatile space T *object) {                                            \
    return prefix##add(object, (T)1);                                                           \
  }                                                                                             \
  OVERLOAD T prefix##dec(volatile space T *object) {                                            \
    return prefix##add(object, (T)-1);                                                          \
  }                                                                                             \
  OVERLOAD T prefix##cmpxchg(volatile space T *object, T expected, T desired) {                 \
    __atomic_compare_exchange_n((space T *)object, &expected, desired, false, __ATOMIC_RELAXED, \
                                __ATOMIC_RELAXED);                                              \
    return expected;                                                                            \
  }

#define ATOMICS(prefix, T) IN_SPACE(prefix, global, T) IN_SPACE(prefix, local, T)

ATOMICS(atomic_, int)
ATOMICS(atomic_, uint)
ATOMICS(atom_, int)
ATOMICS(atom_, uint)
ATOMICS(atom_, long)
ATOMICS(atom_, ulong)

OVERLOAD float atomic_xchg(volatile global float *object, float operand) {
  return as_float(atomic_xchg((volatile global int *)object, as_int(operand)));
}

OVERLOAD float atomic_xchg(volatile local float *object, float operand) {
  return as_float(atomic_xchg((volatile local int *)object, as_int(operand)));
}

// The specification promises an order only within the work-group, but programs written for GPUs
// count on the whole device seeing it.
#define FENCE(name, order)                                     \
  OVERLOAD void name(cl_mem_fence_flags flags) {               \
    atomic_work_item_fence(flags, order, memory_scope_device); \
  }

FENCE(mem_fence, memory_order_seq_cst)
FENCE(read_mem_fence, memory_order_acquire)
FENCE(write_mem_fence, memory_order_release)
