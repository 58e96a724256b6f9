// Ordering memory on a processor.
#include "compiler/builtins/primitives.h"
#include "compiler/builtins/types.h"

// A work-group runs on one thread, so within it only the compiler could change the order.
OVERLOAD void atomic_work_item_fence(cl_mem_fence_flags flags, memory_order order,
                                     memory_scope scope) {
  bool leaves_group = scope == memory_scope_device || scope == memory_scope_all_devices;
  if (leaves_group && flags & (CLK_GLOBAL_MEM_FENCE | CLK_IMAGE_MEM_FENCE)) {
    __atomic_thread_fence(order);
  } else {
    __atomic_signal_fence(order);
  }
}

// Its atomic instructions keep any order themselves.
memory_order __anydev_begin_atomic(memory_order order, memory_scope scope) {
  return order;
}

void __anydev_end_atomic(memory_order order, memory_scope scope) {}
