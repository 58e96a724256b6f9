// What the parts of the CUDA plugin share.
#pragma once

#include <stdatomic.h>

#include "plugins/common/recycler.h"
#include "plugins/common/slots.h"
#include "plugins/cuda/nvrtc.h"

DECLARE_USUAL_SLOTS(cuda)
DECLARE_GRAPH_SLOTS(cuda)
DECLARE_SLOT(cuda, build_identity)

struct anydev_plugin_device {
  // Filled in by discovery.
  struct cuda_api api;
  struct nvrtc nvrtc;
  int handle; // a CUdevice
  int ordinal;
  uint32_t formats;
  bool shares_by_managing; // otherwise shared memory is pinned host memory
  bool can_start_early;    // see formats/cuda_code.h
  uint32_t unit_count;
  uint64_t memory_bytes;
  size_t max_shared_bytes; // for a block, once its kernel has opted in
  size_t max_block[3];
  size_t max_grid[3];
  size_t max_pitch;

  cu_context context; // the primary one, which CUDA's runtime and libraries also use

  // Relaxed: none publishes anything.
  atomic_bool may_print; // code has been loaded or run that might call printf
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
  bool is_opencl; // it is called as formats/cuda_code.h says, and the core checks its arguments
  bool takes_offset;
  bool starts_early;
  size_t flat_dims;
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

// While any thread captures a stream, a call that waits, polls, allocates or instantiates fails and
// ruins the capture, even if it has nothing to do with that stream. The relaxed mode allows it.
#define BESIDE_CAPTURES(api, call)                         \
  __extension__({                                          \
    unsigned other_mode = CU_STREAM_CAPTURE_MODE_RELAXED;  \
    (api)->cuThreadExchangeStreamCaptureMode(&other_mode); \
    cu_result call_result = (call);                        \
    (api)->cuThreadExchangeStreamCaptureMode(&other_mode); \
    call_result;                                           \
  })

#define RUN_IN_CONTEXT(device, call)                                                 \
  (context_push(device) ? context_pop(device, BESIDE_CAPTURES(&(device)->api, call)) \
                        : (cu_result)CUDA_ERROR_CONTEXT_IS_DESTROYED)

// Gives the driver's result, and leaves no message.
#define IN_CONTEXT(device, function, ...) \
  RUN_IN_CONTEXT(device, (device)->api.function(__VA_ARGS__))

// Gives a status.
#define CALL(device, function, ...) \
  cuda_check(&(device)->api, #function, IN_CONTEXT(device, function, __VA_ARGS__))

// ---- discovery.c

anydev_status cuda_find_device(const anydev_plugin_host *host, const char *key,
                               const anydev_device_info *listed, anydev_plugin_device *device);

// ---- launch.c

PLUGIN_SLOT(launch_offset) cuda_launch_offset;

// Checks a launch, and gives `receive` each of its grids, until that fails. A grid's parameters are
// valid during the call.
typedef anydev_status (*grid_receiver)(void *context, const cu_grid *grid);
anydev_status for_each_grid(const anydev_plugin_device *device, const anydev_plugin_launch *launch,
                            grid_receiver receive, void *context);
anydev_status submit_grid(void *queue, const cu_grid *grid);

// ---- queue.c

PLUGIN_SLOT(call) cuda_call;
PLUGIN_SLOT(sync_finished) cuda_sync_finished;

// ---- transfer.c

PLUGIN_SLOT(copy_2d) cuda_copy_2d;

// These return false if one command of the driver cannot do it without waiting for the stream.
bool describe_copy(const anydev_plugin_device *device, const anydev_plugin_copy *copy,
                   cu_copy *described);
bool describe_fill(const anydev_plugin_fill *fill, cu_fill *described);
anydev_status submit_copy(anydev_plugin_queue *queue, const cu_copy *copy);
anydev_status submit_fill(anydev_plugin_queue *queue, const cu_fill *fill);

// ---- memory.c

PLUGIN_SLOT(available_memory) cuda_available_memory;
PLUGIN_SLOT(can_reach) cuda_can_reach;
PLUGIN_SLOT(pin) cuda_pin;
PLUGIN_SLOT(unpin) cuda_unpin;
bool is_pinned(const anydev_plugin_span *span);

// ---- program.c

PLUGIN_SLOT(targets) cuda_targets;

// ---- event.c

void spare_events_destroy(anydev_plugin_device *device);
