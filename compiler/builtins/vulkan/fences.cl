// Ordering memory. Atomic operations are relaxed, and fences go around them.
#include "compiler/builtins/primitives.h"
#include "compiler/builtins/types.h"
#include "compiler/builtins/vulkan/primitives.h"

static void fence_system(void) {
  __anydev_fence_device();
}
static void fence_device(void) {
  __anydev_fence_device();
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
