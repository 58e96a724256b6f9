// What the parts of the CUDA plugin share.
#pragma once

#include <stdatomic.h>

#include "plugins/common/recycler.h"
#include "plugins/common/slots.h"
#include "plugins/cuda/nvrtc.h"

DECLARE_USUAL_SLOTS(cuda)
DECLARE_SLOT(cuda, build_identity)

struct anydev_plugin_device {
  // Filled in by discovery.
  struct cuda_api api;
  struct nvrtc nvrtc;
  int handle; // a CUdevice
  int ordinal;
  uint32_t formats;
  bool shares_by_managing; // otherwise shared memory is pinned host memory
  uint64_t memory_bytes;
  size_t max_shared_bytes; // for a block, once its kernel has opted in
  size_t max_block[3];
  size_t max_grid[3];

  cu_context context; // the primary one, which CUDA's runtime and libraries also use

  // Relaxed: neither publishes anything.
  _Atomic uint64_t managed_bytes;
  _Atomic uint64_t peers_tried; // a bit for each ordinal that peer access was tried for

  struct recycler events;
};

struct anydev_plugin_queue {
  anydev_plugin_device *device;
  cu_stream stream;
  bool is_foreign;
  bool is_profiling;
};

struct anydev_plugin_event {
  struct recyclable recyclable;
  anydev_plugin_device *device;
  cu_event handle;
};

// Constant once its program is loaded.
struct anydev_plugin_kernel {
  cu_function function;
  const char *name;
  bool is_opencl;     // it is called as formats/cuda_code.h says, and the core checks its arguments
  size_t param_count; // may be ANYDEV_UNKNOWN_COUNT
  const size_t *param_sizes;
  size_t max_block_size;
  size_t max_dynamic_bytes;
};

// ---- Calls in the device's context
//
// The current context belongs to the thread, and so to the application. Ours is on top of its stack
// for one call at a time.

static inline bool context_push(const anydev_plugin_device *device) {
  return device->api.cuCtxPushCurrent_v2(device->context) == CUDA_SUCCESS;
}

static inline cu_result context_pop(const anydev_plugin_device *device, cu_result result) {
  cu_context popped;
  device->api.cuCtxPopCurrent_v2(&popped);
  return result;
}

// Gives the driver's result, and leaves no message.
#define IN_CONTEXT(device, function, ...)                                          \
  (context_push(device) ? context_pop(device, (device)->api.function(__VA_ARGS__)) \
                        : (cu_result)CUDA_ERROR_CONTEXT_IS_DESTROYED)

// Gives a status.
#define CALL(device, function, ...) \
  cuda_check(&(device)->api, #function, IN_CONTEXT(device, function, __VA_ARGS__))

// ---- discovery.c

anydev_status cuda_find_device(const anydev_plugin_host *host, const char *key,
                               const anydev_device_info *listed, anydev_plugin_device *device);

// ---- memory.c

PLUGIN_SLOT(available_memory) cuda_available_memory;
PLUGIN_SLOT(can_reach) cuda_can_reach;
bool is_pinned(const anydev_plugin_span *span);

// ---- program.c

PLUGIN_SLOT(targets) cuda_targets;

// ---- event.c

void spare_events_destroy(anydev_plugin_device *device);
