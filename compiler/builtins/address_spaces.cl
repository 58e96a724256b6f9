// Which memory a generic pointer points to.
#include "compiler/builtins/primitives.h"
#include "compiler/builtins/types.h"

// clang turns to_global and its like into calls of these.
global void *__to_global(void *pointer) {
  return __anydev_is_local(pointer) || __anydev_is_private(pointer) ? NULL : (global void *)pointer;
}

local void *__to_local(void *pointer) {
  return __anydev_is_local(pointer) ? (local void *)pointer : NULL;
}

__private void *__to_private(void *pointer) {
  return __anydev_is_private(pointer) ? (private void *)pointer : NULL;
}

OVERLOAD cl_mem_fence_flags get_fence(const void *pointer) {
  return __anydev_is_local(pointer) ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE;
}

OVERLOAD cl_mem_fence_flags get_fence(void *pointer) {
  return get_fence((const void *)pointer);
}
