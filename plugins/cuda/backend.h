// What the parts of the CUDA plugin share, and the slots that each provides.
#ifndef ANYDEV_PLUGINS_CUDA_BACKEND_H
#define ANYDEV_PLUGINS_CUDA_BACKEND_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "plugins/cuda/api.h"
#include "plugins/cuda/nvrtc.h"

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
  _Atomic uint64_t greeted_peers; // a bit for each ordinal

  pthread_mutex_t event_lock;
  anydev_plugin_event *spare_events[2]; // without and with timing
};

struct anydev_plugin_queue {
  anydev_plugin_device *device;
  cu_stream stream;
  bool is_foreign;
  bool is_profiling;
};

struct anydev_plugin_event {
  anydev_plugin_device *device;
  cu_event handle;
  bool has_timing;
  anydev_plugin_event *next_spare;
};

// Constant once its program is loaded.
struct anydev_plugin_kernel {
  cu_function function;
  const char *name;
  bool is_opencl;     // it is called as common/clc/cuda.h says, and the core checks its arguments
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

anydev_status cuda_enumerate(const anydev_plugin_host *host, const char *driver,
                             anydev_plugin_report_device report, void *context);
anydev_status cuda_find_device(const anydev_plugin_host *host, const char *key,
                               const anydev_device_info *listed, anydev_plugin_device *device);

// ---- memory.c

anydev_status cuda_alloc(anydev_plugin_device *device, size_t alignment,
                         anydev_plugin_memory *memory);
void cuda_free(anydev_plugin_device *device, const anydev_plugin_memory *memory);
anydev_status cuda_import_memory(anydev_plugin_device *device, anydev_plugin_memory *memory);
anydev_status cuda_available_memory(anydev_plugin_device *device, uint64_t *bytes);
int cuda_can_reach(anydev_plugin_device *device, anydev_plugin_device *peer);
bool is_pinned(const anydev_plugin_span *span);

// ---- queue.c

anydev_status cuda_queue_create(anydev_plugin_device *device, unsigned flags,
                                anydev_plugin_queue **queue);
anydev_status cuda_import_queue(anydev_plugin_device *device, void *stream, unsigned flags,
                                anydev_plugin_queue **queue);
void cuda_queue_destroy(anydev_plugin_queue *queue);
anydev_status cuda_sync(anydev_plugin_device *device, anydev_plugin_queue *queue);
anydev_status cuda_copy(anydev_plugin_device *device, anydev_plugin_queue *queue,
                        const anydev_plugin_span *to, const anydev_plugin_span *from);
anydev_status cuda_fill(anydev_plugin_device *device, anydev_plugin_queue *queue,
                        const anydev_plugin_span *to, const void *pattern, size_t pattern_size);
anydev_status cuda_native_run(anydev_plugin_device *device, anydev_plugin_queue *queue,
                              anydev_native_function function, void *user_data, int *result);

// ---- event.c

void spare_events_destroy(anydev_plugin_device *device);
anydev_status cuda_event_record(anydev_plugin_queue *queue, anydev_plugin_event **event);
void cuda_event_destroy(anydev_plugin_event *event);
anydev_status cuda_queue_wait_event(anydev_plugin_queue *queue, anydev_plugin_event *event);
anydev_status cuda_event_wait(anydev_plugin_event *event, uint64_t timeout_ns);
anydev_status cuda_event_elapsed(anydev_plugin_event *start, anydev_plugin_event *end,
                                 int64_t *nanoseconds);

// ---- program.c and launch.c

anydev_status cuda_program_create(anydev_plugin_device *device, const anydev_plugin_source *source,
                                  anydev_plugin_report_kernel report, void *context,
                                  anydev_plugin_program **program);
void cuda_program_destroy(anydev_plugin_program *program);
anydev_status cuda_program_binary(anydev_plugin_program *program,
                                  anydev_plugin_report_binary report, void *context);
anydev_status cuda_build_identity(anydev_plugin_device *device, anydev_format format,
                                  anydev_plugin_report_binary report, void *context);
anydev_status cuda_launch(anydev_plugin_device *device, anydev_plugin_queue *queue,
                          anydev_plugin_kernel *kernel, const anydev_range *range,
                          const anydev_plugin_arg *args, size_t arg_count);

#endif
