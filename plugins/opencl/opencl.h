// What the parts of the OpenCL plugin share, and the slots that each provides.
#ifndef ANYDEV_OPENCL_OPENCL_H
#define ANYDEV_OPENCL_OPENCL_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "common/buffer.h"
#include "opencl/api.h"

// Each device has a context of its own, so that a fault on one spares the others.
struct anydev_plugin_device {
  struct opencl_api api;
  cl_platform_id platform;
  cl_device_id id;
  cl_uint ordinal; // among its platform's devices
  cl_context context;
  uint32_t formats;
  bool is_cpu;
  bool syncs_by_event;          // its clFinish cannot be trusted
  bool reads_host_early;        // when a write is enqueued, not when its turn comes
  bool keeps_time;              // its profiling times mean something
  pthread_mutex_t *driver_lock; // NULL unless its driver is not thread-safe
  const struct tier *tier;
  void *tier_state; // one allocation, made by the tier's open
};

static inline pthread_mutex_t *driver_enter(const anydev_plugin_device *device) {
  if (device->driver_lock) pthread_mutex_lock(device->driver_lock);
  return device->driver_lock;
}

static inline void driver_leave(pthread_mutex_t **lock) {
  if (*lock) pthread_mutex_unlock(*lock);
}

// Starts every slot that calls the driver, and holds its lock, if it has one, until the slot
// returns.
// NOLINTBEGIN(bugprone-macro-parentheses): it is a declaration
#define ENTER_DRIVER(device)                                                     \
  __attribute__((cleanup(driver_leave), unused)) pthread_mutex_t *driver_lock_ = \
      driver_enter(device)
// NOLINTEND(bugprone-macro-parentheses)

struct anydev_plugin_queue {
  anydev_plugin_device *device;
  cl_command_queue handle;
  _Atomic cl_int failure; // that an event has shown, and that clFinish need not repeat
};

struct anydev_plugin_kernel {
  cl_kernel handle;
  pthread_mutex_t lock; // arguments are state of the handle: held from the first to the enqueue
  bool takes_images;
  uint64_t tier_version; // the tier's own
};

// A way to allocate and address memory. Commands are enqueued but not flushed.
struct tier {
  const char *name;
  const char *requirement; // completes "this device has no ..."
  bool has_addresses;      // so host and shared memory need no emulation

  anydev_status (*open)(anydev_plugin_device *device);
  anydev_status (*alloc)(anydev_plugin_device *device, size_t alignment,
                         anydev_plugin_memory *memory);
  void (*free)(anydev_plugin_device *device, const anydev_plugin_memory *memory);
  anydev_status (*import)(anydev_plugin_device *device, anydev_plugin_memory *memory);
  void (*end_import)(anydev_plugin_device *device, const anydev_plugin_memory *memory);
  anydev_status (*copy)(anydev_plugin_queue *queue, const anydev_plugin_span *to,
                        const anydev_plugin_span *from);
  anydev_status (*fill)(anydev_plugin_queue *queue, const anydev_plugin_span *to,
                        const void *pattern, size_t pattern_size);

  // Sets a pointer argument. It may leave an object in `held`, to be released after the enqueue.
  anydev_status (*set_pointer)(anydev_plugin_device *device, cl_kernel kernel, cl_uint index,
                               const anydev_plugin_span *span, cl_mem *held);

  // Lets the kernel follow pointers that are stored in memory. NULL if the tier cannot.
  void (*allow_indirect_access)(anydev_plugin_device *device, anydev_plugin_kernel *kernel);
};

extern const struct tier usm_tier, svm_tier, buffer_tier;

// SVM and USM promise an alignment of 128 bytes at most. Those tiers allocate a little more, up to
// this.
enum { ALIGNMENT_SLACK = 4096 };

static inline void *align_address(void *address, size_t alignment) {
  return (char *)address + (-(uintptr_t)address & (alignment - 1));
}

// ---- plugin.c

// The handle of memory in a tier that has addresses.
struct allocation {
  void *base; // the driver's own pointer, at or before the memory's address
  size_t size;
  pthread_mutex_t lock;
  cl_mem buffer; // over the same bytes, made when the application first asks for a handle
};

// Gives `memory`, which has its address, such a handle. Detach destroys it, and returns `base`.
anydev_status allocation_attach(anydev_plugin_memory *memory, void *base);
void *allocation_detach(const anydev_plugin_device *device, const anydev_plugin_memory *memory);

// ---- discovery.c

anydev_status opencl_enumerate(const anydev_plugin_host *host, const char *driver,
                               anydev_plugin_report_device report, void *context);

// Fills in the device's api, platform, id, ordinal and tier.
anydev_status opencl_find_device(const anydev_plugin_host *host, const char *key,
                                 const anydev_device_info *listed, anydev_plugin_device *device);

// ---- queue.c

anydev_status opencl_queue_create(anydev_plugin_device *device, unsigned flags,
                                  anydev_plugin_queue **queue);
anydev_status opencl_import_queue(anydev_plugin_device *device, void *handle, unsigned flags,
                                  anydev_plugin_queue **queue);
void opencl_queue_destroy(anydev_plugin_queue *queue);
anydev_status opencl_sync(anydev_plugin_device *device, anydev_plugin_queue *queue);
anydev_status opencl_copy(anydev_plugin_device *device, anydev_plugin_queue *queue,
                          const anydev_plugin_span *to, const anydev_plugin_span *from);
anydev_status opencl_fill(anydev_plugin_device *device, anydev_plugin_queue *queue,
                          const anydev_plugin_span *to, const void *pattern, size_t pattern_size);
anydev_status opencl_launch(anydev_plugin_device *device, anydev_plugin_queue *queue,
                            anydev_plugin_kernel *kernel, const anydev_range *range,
                            const anydev_plugin_arg *args, size_t arg_count);
anydev_status opencl_native_run(anydev_plugin_device *device, anydev_plugin_queue *queue,
                                anydev_native_function function, void *user_data, int *result);
anydev_status opencl_queue_wait_event(anydev_plugin_queue *queue, anydev_plugin_event *event);
anydev_status opencl_event_record(anydev_plugin_queue *queue, anydev_plugin_event **event);
void opencl_event_destroy(anydev_plugin_event *event);
anydev_status opencl_event_wait(anydev_plugin_event *event, uint64_t timeout_ns);
anydev_status opencl_event_elapsed(anydev_plugin_event *start, anydev_plugin_event *end,
                                   int64_t *nanoseconds);

// ---- program.c

anydev_status opencl_program_create(anydev_plugin_device *device,
                                    const anydev_plugin_source *source,
                                    anydev_plugin_report_kernel report, void *context,
                                    anydev_plugin_program **program);
void opencl_program_destroy(anydev_plugin_program *program);
anydev_status opencl_program_binary(anydev_plugin_program *program,
                                    anydev_plugin_report_binary report, void *context);

#endif
