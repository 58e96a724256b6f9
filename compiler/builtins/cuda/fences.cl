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

static void fence_system(void) { nvvm_fence_system(); }
static void fence_device(void) { nvvm_fence_device(); }
static void fence_group(void) { nvvm_fence_block(); }

// A barrier orders all memory among those that wait.
static void meet_group(cl_mem_fence_flags flags) {
  nvvm_block_barrier(0);
}

static void meet_sub_group(void) {
  nvvm_warp_barrier(WHOLE_WARP);
}

#include "compiler/builtins/gpu/fences.h"
