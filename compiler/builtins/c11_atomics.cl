// The atomics of OpenCL C 3.0, and those of cl_ext_float_atomics.
#include "compiler/builtins/primitives.h"
#include "compiler/builtins/types.h"

#define ORDER(order) __anydev_begin_atomic(order, scope)
#define LIST(...) __VA_ARGS__

// The two forms that leave out the scope, and then the order too.
#define DEFAULTS(Result, name, parameters, arguments)                                  \
  OVERLOAD Result name##_explicit(LIST parameters, memory_order order) {               \
    return name##_explicit(LIST arguments, order, memory_scope_device);                \
  }                                                                                    \
  OVERLOAD Result name(LIST parameters) {                                              \
    return name##_explicit(LIST arguments, memory_order_seq_cst, memory_scope_device); \
  }

// The casts drop `volatile`, which would keep a target from simplifying the operation.
#define UPDATE(name, builtin, space, T, Operand, sign)                                 \
  OVERLOAD T name##_explicit(volatile space atomic_##T *object, Operand operand,       \
                             memory_order order, memory_scope scope) {                 \
    T old = builtin((space atomic_##T *)object, sign(T) operand, ORDER(order), scope); \
    __anydev_end_atomic(order, scope);                                                 \
    return old;                                                                        \
  }                                                                                    \
  DEFAULTS(T, name, (volatile space atomic_##T * object, Operand operand), (object, operand))

#define COMPARE_EXCHANGE(name, T)                                                                  \
  OVERLOAD bool name##_explicit(volatile atomic_##T *object, T *expected, T desired,               \
                                memory_order success, memory_order failure, memory_scope scope) {  \
    memory_order order = covering(success, failure);                                               \
    memory_order own = ORDER(order);                                                               \
    bool is_done = __opencl_atomic_compare_exchange_strong((atomic_##T *)object, expected,         \
                                                           desired, own, for_failure(own), scope); \
    __anydev_end_atomic(order, scope);                                                             \
    return is_done;                                                                                \
  }                                                                                                \
  OVERLOAD bool name##_explicit(volatile atomic_##T *object, T *expected, T desired,               \
                                memory_order success, memory_order failure) {                      \
    return name##_explicit(object, expected, desired, success, failure, memory_scope_device);      \
  }                                                                                                \
  OVERLOAD bool name(volatile atomic_##T *object, T *expected, T desired) {                        \
    return name##_explicit(object, expected, desired, memory_order_seq_cst, memory_order_seq_cst); \
  }

// One order that is at least as strong as both.
static memory_order covering(memory_order success, memory_order failure) {
  if (failure == memory_order_relaxed) return success;
  if (success == memory_order_release && failure == memory_order_acquire) {
    return memory_order_acq_rel;
  }
  return success > failure ? success : failure;
}

// A comparison that fails only reads.
static memory_order for_failure(memory_order order) {
  if (order == memory_order_release) return memory_order_relaxed;
  return order == memory_order_acq_rel ? memory_order_acquire : order;
}

#define FOR_ANY_TYPE(T)                                                                         \
  OVERLOAD void atomic_init(volatile atomic_##T *object, T value) {                             \
    *(T *)object = value;                                                                       \
  }                                                                                             \
  OVERLOAD T atomic_load_explicit(volatile atomic_##T *object, memory_order order,              \
                                  memory_scope scope) {                                         \
    T value = __opencl_atomic_load((atomic_##T *)object, ORDER(order), scope);                  \
    __anydev_end_atomic(order, scope);                                                          \
    return value;                                                                               \
  }                                                                                             \
  OVERLOAD void atomic_store_explicit(volatile atomic_##T *object, T value, memory_order order, \
                                      memory_scope scope) {                                     \
    __opencl_atomic_store((atomic_##T *)object, value, ORDER(order), scope);                    \
  }                                                                                             \
  DEFAULTS(T, atomic_load, (volatile atomic_##T * object), (object))                            \
  DEFAULTS(void, atomic_store, (volatile atomic_##T * object, T value), (object, value))        \
  UPDATE(atomic_exchange, __opencl_atomic_exchange, generic, T, T, +)                           \
  COMPARE_EXCHANGE(atomic_compare_exchange_strong, T)                                           \
  COMPARE_EXCHANGE(atomic_compare_exchange_weak, T)

#define FOR_INTEGER(T)                                                  \
  FOR_ANY_TYPE(T)                                                       \
  UPDATE(atomic_fetch_add, __opencl_atomic_fetch_add, generic, T, T, +) \
  UPDATE(atomic_fetch_sub, __opencl_atomic_fetch_sub, generic, T, T, +) \
  UPDATE(atomic_fetch_min, __opencl_atomic_fetch_min, generic, T, T, +) \
  UPDATE(atomic_fetch_max, __opencl_atomic_fetch_max, generic, T, T, +) \
  UPDATE(atomic_fetch_and, __opencl_atomic_fetch_and, generic, T, T, +) \
  UPDATE(atomic_fetch_or, __opencl_atomic_fetch_or, generic, T, T, +)   \
  UPDATE(atomic_fetch_xor, __opencl_atomic_fetch_xor, generic, T, T, +)

// GPUs can add in one instruction, but not subtract.
#define ARITHMETIC(space, T)                                          \
  UPDATE(atomic_fetch_add, __opencl_atomic_fetch_add, space, T, T, +) \
  UPDATE(atomic_fetch_sub, __opencl_atomic_fetch_add, space, T, T, -) \
  UPDATE(atomic_fetch_min, __opencl_atomic_fetch_min, space, T, T, +) \
  UPDATE(atomic_fetch_max, __opencl_atomic_fetch_max, space, T, T, +)

#define FOR_REAL(T) \
  FOR_ANY_TYPE(T) ARITHMETIC(global, T) ARITHMETIC(local, T) ARITHMETIC(generic, T)

FOR_INTEGER(int)
FOR_INTEGER(uint)
FOR_INTEGER(long)
FOR_INTEGER(ulong)
FOR_REAL(float)
FOR_REAL(double)

// An atomic_uintptr_t moves by a ptrdiff_t.
UPDATE(atomic_fetch_add, __opencl_atomic_fetch_add, generic, ulong, long, +)
UPDATE(atomic_fetch_sub, __opencl_atomic_fetch_sub, generic, ulong, long, +)

OVERLOAD bool atomic_flag_test_and_set_explicit(volatile atomic_flag *flag, memory_order order,
                                                memory_scope scope) {
  return atomic_exchange_explicit(flag, 1, order, scope);
}

OVERLOAD void atomic_flag_clear_explicit(volatile atomic_flag *flag, memory_order order,
                                         memory_scope scope) {
  atomic_store_explicit(flag, 0, order, scope);
}

DEFAULTS(bool, atomic_flag_test_and_set, (volatile atomic_flag * flag), (flag))
DEFAULTS(void, atomic_flag_clear, (volatile atomic_flag * flag), (flag))
