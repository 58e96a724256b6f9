// Ordering memory. Atomic operations are relaxed, and fences go around them.
#include "compiler/builtins/primitives.h"
#include "compiler/builtins/types.h"
#include "compiler/builtins/vulkan/primitives.h"

// Returns false, having done nothing, if no other work-group needs to see the order.
static bool fence_beyond_group(cl_mem_fence_flags flags, memory_scope scope) {
  bool is_beyond = flags & (CLK_GLOBAL_MEM_FENCE | CLK_IMAGE_MEM_FENCE) &&
                   (scope == memory_scope_device || scope == memory_scope_all_devices);
  if (is_beyond) __anydev_fence_device();
  return is_beyond;
}

static void fence_group(void) {
  __anydev_fence_group();
}

static void meet_group(cl_mem_fence_flags flags) {
  if (flags == CLK_LOCAL_MEM_FENCE) {
    __anydev_meet_locally();
  } else {
    __anydev_meet_group();
  }
}

static void meet_sub_group(void) {
  __anydev_meet_sub_group();
}

#include "compiler/builtins/gpu/fences.h"
