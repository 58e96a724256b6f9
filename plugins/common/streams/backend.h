// What the backends for CUDA and HIP share, whose drivers are alike but for their names.
//
// This folder is compiled as part of each. Its other headers define slots, and each is included by
// one file of a plugin, which then defines the static functions that it declares. Before this file,
// a plugin gives its driver's names the prefix `gpu`, and defines:
//
// - struct gpu_api, gpu_check, address_of and pointer_to;
// - struct particulars, for what else it keeps about a device.
#pragma once

#include <stdatomic.h>

#include "plugins/common/recycler.h"
#include "plugins/common/slots.h"

DECLARE_USUAL_SLOTS(gpu)
DECLARE_SLOT(gpu, available_memory)
DECLARE_SLOT(gpu, can_reach)
DECLARE_SLOT(gpu, targets)
DECLARE_SLOT(gpu, launch_offset)
DECLARE_SLOT(gpu, copy_2d)
DECLARE_SLOT(gpu, call)
DECLARE_SLOT(gpu, pin)
DECLARE_SLOT(gpu, unpin)

// clang-format off
#define FILL_STREAM_SLOTS                                                                  \
  FILL_USUAL_SLOTS(gpu), .available_memory = gpu_available_memory, .call = gpu_call,       \
  .can_reach = gpu_can_reach, .targets = gpu_targets, .launch_offset = gpu_launch_offset,  \
  .copy_2d = gpu_copy_2d, .pin = gpu_pin, .unpin = gpu_unpin,                              \
  .native_memory = native_memory_by_address, .import_release = import_release_nothing
// clang-format on

struct anydev_plugin_device {
  // Filled in by discovery.
  struct gpu_api api;
  int ordinal;
  int handle;              // the driver's other number for it
  bool shares_by_managing; // otherwise shared memory is pinned host memory
  uint32_t unit_count;
  uint64_t memory_bytes;
  size_t max_shared_bytes; // for a block, once its kernel has opted in
  size_t max_block[3];
  size_t max_grid[3];
  size_t max_pitch;

  // Relaxed: neither publishes anything.
  _Atomic uint64_t managed_bytes;
  _Atomic uint64_t peers_tried; // a bit for each ordinal that peer access was tried for

  struct recycler events;
  struct particulars own;
};

struct anydev_plugin_queue {
  anydev_plugin_device *device;
  gpu_stream stream;
  bool is_foreign;
  bool is_profiling;
  void *pinned; // host memory that its kernels write, if they have needed any
};

// ---- Calls in the device's context
//
// The current context belongs to the thread, and so to the application. Ours is current for one
// call at a time. The first of these gives what the second needs, or -1 if the context is lost.

static inline int context_push(const anydev_plugin_device *device);
static inline gpu_result context_pop(const anydev_plugin_device *device, int before,
                                     gpu_result result);

// While any thread captures a stream, a call that waits, polls, allocates or instantiates fails and
// ruins the capture, even if it has nothing to do with that stream. The relaxed mode allows it.
#define BESIDE_CAPTURES(api, call)                          \
  __extension__({                                           \
    unsigned other_mode = gpuStreamCaptureModeRelaxed;      \
    (api)->gpuThreadExchangeStreamCaptureMode(&other_mode); \
    gpu_result call_result = (call);                        \
    (api)->gpuThreadExchangeStreamCaptureMode(&other_mode); \
    call_result;                                            \
  })

#define RUN_IN_CONTEXT(device, call)                                                               \
  __extension__({                                                                                  \
    int other_context = context_push(device);                                                      \
    other_context < 0 ? (gpu_result)gpuErrorContextIsDestroyed                                     \
                      : context_pop(device, other_context, BESIDE_CAPTURES(&(device)->api, call)); \
  })

// Gives the driver's result, and leaves no message.
#define IN_CONTEXT(device, function, ...) \
  RUN_IN_CONTEXT(device, (device)->api.function(__VA_ARGS__))

// These give a status, whose message has the driver's own name for the function. The second is for
// one that needs no context.
#define OWN_NAME(function) #function
#define CALL(device, function, ...) \
  gpu_check(&(device)->api, OWN_NAME(function), IN_CONTEXT(device, function, __VA_ARGS__))
#define ASK(api, function, ...) gpu_check(api, OWN_NAME(function), (api)->function(__VA_ARGS__))

// ---- devices.h

// Gives a device that lacks only its context.
anydev_status open_listed(const anydev_plugin_host *host, const char *key,
                          const anydev_device_info *listed, anydev_plugin_device **device);

// ---- events.h

void spare_events_destroy(anydev_plugin_device *device);

// ---- memory.h

bool is_pinned(const anydev_plugin_span *span);

// ---- transfers.h

// From host to host, even the driver's asynchronous copy makes the caller wait for the stream.
static inline bool is_within_host(const anydev_plugin_span *to, const anydev_plugin_span *from) {
  return is_pinned(to) && is_pinned(from);
}

// With a pattern of 1, 2 or 4 bytes.
struct narrow_fill {
  void *to;
  unsigned pattern, pattern_size;
  size_t count;
};

// Returns false if the driver has no such fill.
bool describe_fill(const anydev_plugin_fill *fill, struct narrow_fill *described);
anydev_status submit_fill(anydev_plugin_queue *queue, const struct narrow_fill *fill);
