// Fences and barriers on a GPU, whose atomic operations are relaxed. The target's file first
// defines fence_system, fence_device, fence_group, meet_group and meet_sub_group.
#pragma once

// Returns false, having done nothing, if no other work-group needs to see the order.
static bool fence_beyond_group(cl_mem_fence_flags flags, memory_scope scope) {
  if (!(flags & (CLK_GLOBAL_MEM_FENCE | CLK_IMAGE_MEM_FENCE))) return false;
  if (scope == memory_scope_device) fence_device();
  if (scope == memory_scope_all_devices) fence_system();
  return scope == memory_scope_device || scope == memory_scope_all_devices;
}

OVERLOAD void atomic_work_item_fence(cl_mem_fence_flags flags, memory_order order,
                                     memory_scope scope) {
  if (order != memory_order_relaxed && !fence_beyond_group(flags, scope)) fence_group();
}

memory_order __anydev_begin_atomic(memory_order order, memory_scope scope) {
  if (order != memory_order_acquire) atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, order, scope);
  return memory_order_relaxed;
}

void __anydev_end_atomic(memory_order order, memory_scope scope) {
  if (order != memory_order_release) atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, order, scope);
}

// ---- Barriers

OVERLOAD void barrier(cl_mem_fence_flags flags) {
  meet_group(flags);
}

OVERLOAD void work_group_barrier(cl_mem_fence_flags flags) {
  meet_group(flags);
}

OVERLOAD void sub_group_barrier(cl_mem_fence_flags flags) {
  meet_sub_group();
}

#define SCOPED(name)                                                 \
  OVERLOAD void name(cl_mem_fence_flags flags, memory_scope scope) { \
    fence_beyond_group(flags, scope);                                \
    name(flags);                                                     \
    fence_beyond_group(flags, scope);                                \
  }

SCOPED(work_group_barrier)
SCOPED(sub_group_barrier)
