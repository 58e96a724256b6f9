// Ordering memory on an NVIDIA card. Before sm_70, PTX has only relaxed atomics, and one kind of
// fence for each scope.
#include "compiler/builtins/cuda/nvvm.h"
#include "compiler/builtins/primitives.h"
#include "compiler/builtins/types.h"

void nvvm_fence_block(void) NVVM("membar.cta");
void nvvm_fence_device(void) NVVM("membar.gl");
void nvvm_fence_system(void) NVVM("membar.sys");
void nvvm_block_barrier(uint number) NVVM("barrier.cta.sync.aligned.all");
void nvvm_warp_barrier(uint lanes) NVVM("bar.warp.sync");

// Returns false, having done nothing, if no other work-group needs to see the order.
static bool fence_beyond_group(cl_mem_fence_flags flags, memory_scope scope) {
  if (!(flags & (CLK_GLOBAL_MEM_FENCE | CLK_IMAGE_MEM_FENCE))) return false;
  if (scope == memory_scope_device) nvvm_fence_device();
  if (scope == memory_scope_all_devices) nvvm_fence_system();
  return scope == memory_scope_device || scope == memory_scope_all_devices;
}

OVERLOAD void atomic_work_item_fence(cl_mem_fence_flags flags, memory_order order,
                                     memory_scope scope) {
  if (order != memory_order_relaxed && !fence_beyond_group(flags, scope)) nvvm_fence_block();
}

memory_order __anydev_begin_atomic(memory_order order, memory_scope scope) {
  if (order != memory_order_acquire) atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, order, scope);
  return memory_order_relaxed;
}

void __anydev_end_atomic(memory_order order, memory_scope scope) {
  if (order != memory_order_release) atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, order, scope);
}

// ---- Barriers, which order all memory among those that wait

OVERLOAD void barrier(cl_mem_fence_flags flags) {
  nvvm_block_barrier(0);
}

OVERLOAD void work_group_barrier(cl_mem_fence_flags flags) {
  nvvm_block_barrier(0);
}

OVERLOAD void sub_group_barrier(cl_mem_fence_flags flags) {
  nvvm_warp_barrier(WHOLE_WARP);
}

#define SCOPED(name)                                                 \
  OVERLOAD void name(cl_mem_fence_flags flags, memory_scope scope) { \
    fence_beyond_group(flags, scope);                                \
    name(flags);                                                     \
    fence_beyond_group(flags, scope);                                \
  }

SCOPED(work_group_barrier)
SCOPED(sub_group_barrier)
