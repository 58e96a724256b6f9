// What the parts of the CUDA plugin share.
#pragma once

#include <stdatomic.h>

#include "plugins/cuda/names.h"
#include "plugins/cuda/nvrtc.h"

struct particulars {
  struct nvrtc nvrtc;
  uint32_t formats;
  bool can_start_early; // see formats/cuda_code.h
  cu_context context;   // the primary one, which CUDA's runtime and libraries also use

  // Code has been loaded or run that might call printf. It publishes nothing.
  atomic_bool may_print;
};

#include "plugins/common/streams/backend.h"

DECLARE_GRAPH_SLOTS(cuda)
DECLARE_SLOT(cuda, build_identity)
DECLARE_SLOT(cuda, sync_finished)

// Constant once its program is loaded.
struct anydev_plugin_kernel {
  cu_function function;
  const char *name;
  bool is_opencl; // it is called as formats/cuda_code.h says, and the core checks its arguments
  bool takes_offset;
  bool starts_early;
  size_t flat_dims;
  size_t param_count; // may be ANYDEV_UNKNOWN_COUNT
  const size_t *param_sizes;
  size_t max_block_size;
  size_t max_dynamic_bytes;
};

// A thread has a stack of contexts.
static inline int context_push(const anydev_plugin_device *device) {
  return device->api.cuCtxPushCurrent_v2(device->own.context) == CUDA_SUCCESS ? 0 : -1;
}

static inline cu_result context_pop(const anydev_plugin_device *device, int before,
                                    cu_result result) {
  cu_context popped;
  (void)before;
  device->api.cuCtxPopCurrent_v2(&popped);
  return result;
}

// ---- launch.c

// Checks a launch, and gives `receive` each of its grids, until that fails. A grid's parameters are
// valid during the call.
typedef anydev_status (*grid_receiver)(void *context, const cu_grid *grid);
anydev_status for_each_grid(const anydev_plugin_device *device, const anydev_plugin_launch *launch,
                            grid_receiver receive, void *context);
anydev_status submit_grid(void *queue, const cu_grid *grid);

// ---- transfer.c

// Returns false if one command of the driver cannot do it without waiting for the stream.
bool describe_copy(const anydev_plugin_device *device, const anydev_plugin_copy *copy,
                   cu_copy *described);
anydev_status submit_copy(anydev_plugin_queue *queue, const cu_copy *copy);
