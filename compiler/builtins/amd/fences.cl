// Ordering memory on an AMD card. Its barriers order none by themselves.
#include "compiler/builtins/amd/primitives.h"
#include "compiler/builtins/primitives.h"
#include "compiler/builtins/types.h"

void amdgcn_barrier(void) AMDGCN("s.barrier");
void amdgcn_wave_barrier(void) AMDGCN("wave.barrier");

static void fence_system(void) {
  __anydev_fence_system();
}
static void fence_device(void) {
  __anydev_fence_device();
}
static void fence_group(void) {
  __anydev_fence_group();
}

static void meet_group(cl_mem_fence_flags flags) {
  __anydev_release_group();
  amdgcn_barrier();
  __anydev_acquire_group();
}

static void meet_sub_group(void) {
  __anydev_fence_wave();
  amdgcn_wave_barrier();
  __anydev_fence_wave();
}

#include "compiler/builtins/gpu/fences.h"
