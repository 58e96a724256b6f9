// What the parts of the Level Zero plugin share, and the slots that each provides.
#ifndef ANYDEV_LEVEL_ZERO_LEVEL_ZERO_H
#define ANYDEV_LEVEL_ZERO_LEVEL_ZERO_H

#include <pthread.h>
#include <stdbool.h>

#include "common/buffer.h"
#include "level_zero/api.h"

struct anydev_plugin_device {
  // Filled in by discovery.
  struct ze_api api;
  const anydev_plugin_host *host;
  ze_driver_handle_t driver;
  ze_device_handle_t handle;
  uint32_t api_version; // the driver's
  uint32_t ordinal;
  ze_device_properties_t properties;
  ze_device_compute_properties_t compute;
  uint32_t queue_group; // one that can run kernels
  size_t max_fill_pattern;
  double ns_per_tick;
  uint32_t formats;
  bool has_large_allocations; // above properties.maxMemAllocSize
  bool has_fp64;
  bool has_usable_memory_query;

  ze_context_handle_t context; // its own, so that losing one device spares the others

  pthread_mutex_t event_lock;
  struct event_pool *event_pools;
  anydev_plugin_event *spare_events[2]; // without and with timestamps
};

struct anydev_plugin_queue {
  anydev_plugin_device *device;
  ze_command_list_handle_t list;
  pthread_mutex_t lock; // a list takes one thread at a time, and a sync may have to append to it
  bool is_in_order;     // by the driver's doing; otherwise a barrier follows each command
  bool is_foreign;
  bool is_profiling;
  anydev_plugin_event *sync_event; // NULL if the driver can wait for a list without one
};

struct anydev_plugin_event {
  anydev_plugin_device *device;
  ze_event_handle_t handle;
  bool has_timestamp;
  uint64_t recorded_ns; // by the host's clock
  anydev_plugin_event *next_spare;
};

struct anydev_plugin_kernel {
  ze_kernel_handle_t handle;
  pthread_mutex_t lock; // arguments and group size are state of the handle, up to the append
  bool takes_images;
};

// ---- discovery.c

anydev_status level_zero_enumerate(const anydev_plugin_host *host, const char *driver,
                                   anydev_plugin_report_device report, void *context);
anydev_status level_zero_find_device(const anydev_plugin_host *host, const char *key,
                                     const anydev_device_info *listed,
                                     anydev_plugin_device *device);

// ---- memory.c

anydev_status level_zero_alloc(anydev_plugin_device *device, size_t alignment,
                               anydev_plugin_memory *memory);
void level_zero_free(anydev_plugin_device *device, const anydev_plugin_memory *memory);
anydev_status level_zero_import_memory(anydev_plugin_device *device, anydev_plugin_memory *memory);
anydev_status level_zero_available_memory(anydev_plugin_device *device, uint64_t *bytes);

// ---- queue.c

// Every append stands between these. The second takes the append's status, and returns the outcome.
void list_enter(anydev_plugin_queue *queue);
anydev_status list_leave(anydev_plugin_queue *queue, anydev_status appended);

anydev_status level_zero_queue_create(anydev_plugin_device *device, unsigned flags,
                                      anydev_plugin_queue **queue);
anydev_status level_zero_import_queue(anydev_plugin_device *device, void *list, unsigned flags,
                                      anydev_plugin_queue **queue);
void level_zero_queue_destroy(anydev_plugin_queue *queue);
anydev_status level_zero_sync(anydev_plugin_device *device, anydev_plugin_queue *queue);
anydev_status level_zero_copy(anydev_plugin_device *device, anydev_plugin_queue *queue,
                              const anydev_plugin_span *to, const anydev_plugin_span *from);
anydev_status level_zero_fill(anydev_plugin_device *device, anydev_plugin_queue *queue,
                              const anydev_plugin_span *to, const void *pattern,
                              size_t pattern_size);
anydev_status level_zero_native_run(anydev_plugin_device *device, anydev_plugin_queue *queue,
                                    anydev_native_function function, void *user_data, int *result);
anydev_status level_zero_queue_wait_event(anydev_plugin_queue *queue, anydev_plugin_event *event);
anydev_status level_zero_event_record(anydev_plugin_queue *queue, anydev_plugin_event **event);

// ---- event.c

// An event that is not signalled.
anydev_status event_obtain(anydev_plugin_device *device, bool has_timestamp,
                           anydev_plugin_event **event);
void event_pools_destroy(anydev_plugin_device *device);

void level_zero_event_destroy(anydev_plugin_event *event);
anydev_status level_zero_event_wait(anydev_plugin_event *event, uint64_t timeout_ns);
anydev_status level_zero_event_elapsed(anydev_plugin_event *start, anydev_plugin_event *end,
                                       int64_t *nanoseconds);

// ---- program.c and launch.c

anydev_status level_zero_program_create(anydev_plugin_device *device,
                                        const anydev_plugin_source *source,
                                        anydev_plugin_report_kernel report, void *context,
                                        anydev_plugin_program **program);
void level_zero_program_destroy(anydev_plugin_program *program);
anydev_status level_zero_program_binary(anydev_plugin_program *program,
                                        anydev_plugin_report_binary report, void *context);
anydev_status level_zero_build_identity(anydev_plugin_device *device, anydev_format format,
                                        anydev_plugin_report_binary report, void *context);
anydev_status level_zero_launch(anydev_plugin_device *device, anydev_plugin_queue *queue,
                                anydev_plugin_kernel *kernel, const anydev_range *range,
                                const anydev_plugin_arg *args, size_t arg_count);

// ---- ocloc.c

bool ocloc_is_present(const anydev_plugin_host *host);
void ocloc_remark(const anydev_plugin_host *host);

anydev_status ocloc_report_identity(const anydev_plugin_host *host,
                                    anydev_plugin_report_binary report, void *context);

// Appends the SPIR-V for OpenCL C source.
anydev_status ocloc_compile(const anydev_plugin_device *device, const anydev_plugin_source *source,
                            struct buffer *spirv);

#endif
