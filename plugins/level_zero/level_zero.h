// What the parts of the Level Zero plugin share.
#pragma once

#include <stdatomic.h>

#include "formats/image_format.h"
#include "plugins/common/caller.h"
#include "plugins/common/recycler.h"
#include "plugins/common/slots.h"
#include "plugins/common/spirv.h"
#include "plugins/level_zero/api.h"

DECLARE_USUAL_SLOTS(level_zero)
DECLARE_GRAPH_SLOTS(level_zero)
DECLARE_SLOT(level_zero, build_identity)
DECLARE_SLOT(level_zero, launch_offset)
DECLARE_SLOT(level_zero, copy_2d)
DECLARE_SLOT(level_zero, call)
DECLARE_SLOT(level_zero, image_support)
DECLARE_SLOT(level_zero, image_create)
DECLARE_SLOT(level_zero, image_destroy)
DECLARE_SLOT(level_zero, image_copy)

enum { INTEL = 0x8086 };        // its vendor id
enum { OCLOC_PATH_SIZE = 960 }; // it travels in a device's key, which has at most 1024 bytes

struct anydev_plugin_device {
  // Filled in by discovery.
  struct ze_api api;
  ze_driver_handle_t driver;
  ze_device_handle_t handle;
  uint32_t api_version; // the driver's
  uint32_t ordinal;
  ze_device_properties_t properties;
  ze_device_compute_properties_t compute;
  ze_device_image_properties_t image_limits;
  uint32_t queue_group; // one that can run kernels
  size_t max_fill_pattern;
  double ns_per_tick;
  uint32_t formats;
  uint32_t max_arg_bytes;
  char compiler[OCLOC_PATH_SIZE]; // the path of libocloc, or ""
  bool has_large_allocations;     // above properties.maxMemAllocSize
  bool has_fp64;
  bool has_usable_memory_query;
  bool has_group_size_query;
  bool has_float_atomics_query;
  bool has_sub_group_extension;
  bool has_offsets;
  bool runs_regular_lists; // from an immediate one

  ze_context_handle_t context; // its own, so that losing one device spares the others

  struct recycler events;
  os_mutex event_lock; // for the pools, and each queue's unseen events
  struct event_pool *event_pools;

  os_mutex sampler_lock;
  ze_sampler_handle_t samplers[SAMPLER_FLAGS_END]; // by their flags, each from its first use on
};

struct anydev_plugin_queue {
  anydev_plugin_device *device;
  ze_command_list_handle_t list;
  os_mutex lock;    // a list takes one thread at a time, and a sync may have to append to it
  bool is_in_order; // by the driver's doing; otherwise a barrier follows each command
  bool is_foreign;
  bool is_profiling;
  anydev_plugin_event *sync_event; // NULL if the driver can wait for a list without one

  caller_place caller;
  anydev_plugin_event *last_gate; // the caller's, until it has stopped

  _Atomic uint64_t timed_events; // bumped after the append, so a sync that reads it covers them
  anydev_plugin_event *first_unseen, *last_unseen;
};

struct anydev_plugin_event {
  struct recyclable recyclable;
  anydev_plugin_device *device;
  ze_event_handle_t handle;
  struct caller_mark calls; // that came before it, when the core last recorded it

  // Once it has been recorded with a timestamp. The times are the host's.
  anydev_plugin_queue *queue;
  anydev_plugin_event *next_unseen;
  uint64_t serial;
  uint64_t recorded_ns, seen_ns;
};

struct anydev_plugin_kernel {
  ze_kernel_handle_t handle;
  os_mutex lock; // arguments and group size are state of the handle, up to the append
  anydev_plugin_program *program;
  const char *name; // the module's
  uint32_t max_group_size;
  uint32_t local_bytes;
  bool may_split;      // a launch of an awkward size
  bool has_set_offset; // the handle's is not 0; under the lock
};

// ---- discovery.c

anydev_status level_zero_find_device(const anydev_plugin_host *host, const char *key,
                                     const anydev_device_info *listed,
                                     anydev_plugin_device *device);

// ---- memory.c

PLUGIN_SLOT(available_memory) level_zero_available_memory;

// ---- queue.c

// Every append stands between these. The second takes the append's status, and returns the outcome.
void list_enter(anydev_plugin_queue *queue);
anydev_status list_leave(anydev_plugin_queue *queue, anydev_status appended);

// Appends a barrier.
anydev_status list_signal_when_done(anydev_plugin_queue *queue, const anydev_plugin_event *event);

// ---- transfer.c

bool transfer_can_copy(const anydev_plugin_copy *copy);
bool transfer_can_fill(const anydev_plugin_device *device, const anydev_plugin_span *to,
                       size_t pattern_size);

// ---- event.c

// An event that is not signalled.
anydev_status event_obtain(anydev_plugin_device *device, bool has_timestamp,
                           anydev_plugin_event **event);
void event_pools_destroy(anydev_plugin_device *device);

// ---- image.c

// Returns whether the device has images.
bool images_read_limits(anydev_plugin_device *device);

// For an image or a sampler.
anydev_status image_set_arg(anydev_plugin_device *device, ze_kernel_handle_t kernel, uint32_t index,
                            const anydev_plugin_arg *arg);

// ---- timer.c

void timer_note_recorded(anydev_plugin_queue *queue, anydev_plugin_event *event);
void timer_note_finished(anydev_plugin_queue *queue, uint64_t last_serial);

// ---- program.c

// The form of a kernel in which get_work_dim() is `dims`, 2 or 3, whatever the range. It is built
// on first use, and is the kernel itself if its program never asks.
anydev_status kernel_with_work_dim(anydev_plugin_kernel *kernel, uint32_t dims,
                                   anydev_plugin_kernel **result);

// ---- work_dim.c

bool work_dim_is_read(const struct spirv_module *module);

// Appends a copy of a module that reads it.
anydev_status work_dim_fix(const struct spirv_module *module, uint32_t dims, struct buffer *output);

// ---- ocloc.c

// For enumerate, since it starts a process. The path is "" if the library does not load.
void ocloc_find(const anydev_plugin_host *host, char path[OCLOC_PATH_SIZE]);
void ocloc_remark(const char *path);

anydev_status ocloc_report_identity(const anydev_plugin_device *device,
                                    anydev_plugin_report_binary report, void *context);

// Fills in two empty buffers: the options as Intel's compilers take them, and the SPIR-V.
anydev_status ocloc_compile(const anydev_plugin_device *device, const anydev_plugin_source *source,
                            struct buffer *words, struct buffer *spirv);
