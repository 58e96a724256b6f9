// What the portable built-ins ask of a target, besides OpenCL's own work-item functions, barriers
// and atomic_work_item_fence. A target defines each in its folder, or else lowers it in its passes.
#pragma once

// Memory of the work-group, aligned to 16. Each place that calls this has its own, and gives a
// constant size.
local void *__anydev_local_variable(size_t bytes);

// Among the work-items of a sub-group that make the call. Asking for any other lane is harmless,
// and gives an unspecified value.
uint __anydev_shuffle(uint value, uint lane);
uint __anydev_ballot(bool vote);

bool __anydev_is_local(const void *pointer);
bool __anydev_is_private(const void *pointer);

// These go around an atomic operation. The first returns the order that the operation itself must
// have, which is weaker on a target that keeps the order with fences.
memory_order __anydev_begin_atomic(memory_order order, memory_scope scope);
void __anydev_end_atomic(memory_order order, memory_scope scope);

static inline size_t work_group_size(void) {
  return get_local_size(0) * get_local_size(1) * get_local_size(2);
}
