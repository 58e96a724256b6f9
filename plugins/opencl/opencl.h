// What the parts of the OpenCL plugin share.
#pragma once

#include <stdatomic.h>

#include "formats/image_format.h"
#include "plugins/common/caller.h"
#include "plugins/common/locks.h"
#include "plugins/common/options.h"
#include "plugins/common/slots.h"
#include "plugins/opencl/pocl.h"
#include "plugins/opencl/pocl_launch.h"

DECLARE_USUAL_SLOTS(opencl)
DECLARE_SLOT(opencl, build_identity)
DECLARE_SLOT(opencl, launch_offset)
DECLARE_SLOT(opencl, copy_2d)
DECLARE_SLOT(opencl, call)
DECLARE_SLOT(opencl, image_support)
DECLARE_SLOT(opencl, image_create)
DECLARE_SLOT(opencl, image_destroy)
DECLARE_SLOT(opencl, image_copy)

// The allocations that kernels may reach through stored pointers.
struct reachable {
  struct buffer pointers;
  uint64_t version; // of that list
  void *anchor;     // always in it, since OpenCL has no way to give a kernel an empty list
  struct allocation *retired;
  atomic_bool has_retired; // read without the lock only to skip needless work
};

struct limits {
  cl_uint address_bits, constant_args;
  size_t parameter_bytes;
  cl_ulong constant_bytes;
  uint64_t groups;          // in one launch
  uint64_t global_size;     // in one dimension
  uint64_t offset, last_id; // of a launch that has an offset
  size_t group_dims[3];
  size_t view_alignment; // suits the start of a sub-buffer, and any fill pattern
};

// Each device has a context of its own, so that a fault on one spares the others.
struct anydev_plugin_device {
  struct opencl_api api;
  cl_platform_id platform;
  cl_device_id id;
  cl_uint ordinal; // among its platform's devices
  cl_context context;
  uint32_t formats;
  bool is_cpu;
  bool syncs_by_event;     // its clFinish cannot be trusted
  bool reads_host_early;   // when a write is enqueued, not when its turn comes
  bool allocates_late;     // when a buffer is first used, which a use of its sub-buffers is not
  bool miscounts_layers;   // it copies only the first of a 1-D array to or from a buffer
  bool keeps_time;         // its profiling times mean something
  bool gains_by_splitting; // a launch of an awkward size
  bool misshapes_groups;   // that it chooses for an awkward range of several rows
  bool takes_preamble;     // with no loss to the launches that are not split
  // It crashes on an image over a buffer, and on copying between a sub-buffer and an image, or a
  // rectangle between two.
  bool is_frail;
  enum pocl_kind pocl;
  struct limits limits;
  os_mutex *driver_lock; // recursive; NULL unless its driver is not thread-safe
  const struct tier *tier;
  cl_command_queue placing_queue; // if it allocates late, and has the buffer tier
  void *tier_state;               // NULL, or one allocation that the tier's open made

  os_mutex lock; // for all that follows, and for the views of buffers
  os_condition has_submitted;
  uint64_t last_ticket;
  anydev_plugin_queue *queues;
  struct root *roots;
  struct reachable reachable;
  cl_sampler samplers[SAMPLER_FLAGS_END]; // by their flags, each from its first use on
};

static inline os_mutex *driver_enter(const anydev_plugin_device *device) {
  if (device->driver_lock) os_lock_peer(device->driver_lock);
  return device->driver_lock;
}

static inline void driver_leave(os_mutex **lock) {
  if (*lock) os_unlock(*lock);
}

// Starts every slot that calls the driver, and holds its lock, if it has one, until the slot
// returns.
// NOLINTBEGIN(bugprone-macro-parentheses): it is a declaration
#define ENTER_DRIVER(device) \
  __attribute__((cleanup(driver_leave), unused)) os_mutex *driver_lock_ = driver_enter(device)
// NOLINTEND(bugprone-macro-parentheses)

struct anydev_plugin_queue {
  anydev_plugin_device *device;
  cl_command_queue handle;
  _Atomic cl_int failure; // that an event has shown, and that clFinish need not repeat
  atomic_uint sync_count; // orders nothing
  bool is_imported;
  caller_place caller;
  struct buffer markers;   // cl_event, oldest first; under the device's lock
  atomic_bool has_markers; // cleared only after `failure` has what they showed

  // See order.c. The struct outlives its handle, and then serves the device's next queue.
  anydev_plugin_queue *next;
  size_t index;
  uint64_t ticket;            // of its latest command
  _Atomic uint64_t submitted; // the driver has its commands up to this ticket
  _Atomic uint64_t finished;  // and they are known to have ended up to this one
  struct buffer waits;        // for each queue, by index
  bool has_waits_due;
};

enum access { MAY_WRITE = 'w', ONLY_READS = 'r', READS_CONSTANT = 'c' };

// Whether a launch may go in pieces. Saved programs hold these numbers.
enum splitting { SPLITS_NEVER, SPLITS_FREELY, SPLITS_WITH_NOTE };

struct anydev_plugin_kernel {
  cl_kernel handle;
  char *name;
  os_mutex lock; // arguments are state of the handle: held from the first to the enqueue
  size_t max_group_size;
  enum splitting splitting;
  bool has_preamble; // its source came after launch_preamble
  uint64_t reachable_version;
  struct pocl_shapes shapes;
  char access[ANYDEV_MAX_ARGS + 1]; // a letter for each parameter
};

// A way to allocate and address memory. Commands are enqueued but not flushed.
struct tier {
  const char *name;
  const char *requirement;       // completes "this device has no ..."
  bool has_addresses;            // so host and shared memory need no emulation
  bool cpus_use_memory_in_place; // for a buffer over it, although they do not confirm that

  anydev_status (*open)(anydev_plugin_device *device); // may be NULL
  PLUGIN_SLOT(alloc) * alloc;
  PLUGIN_SLOT(free) * free;
  PLUGIN_SLOT(import_memory) * import;
  PLUGIN_SLOT(import_release) * end_import;
  anydev_status (*copy)(anydev_plugin_queue *queue, const anydev_plugin_span *to,
                        const anydev_plugin_span *from);
  anydev_status (*copy_2d)(anydev_plugin_queue *queue, const anydev_plugin_copy *copy);
  anydev_status (*fill)(anydev_plugin_queue *queue, const anydev_plugin_span *to,
                        const void *pattern, size_t pattern_size);

  // Sets a launch's pointer arguments. It calls order_begin, even if it fails, and the caller
  // order_end.
  anydev_status (*set_pointers)(anydev_plugin_queue *queue, anydev_plugin_kernel *kernel,
                                const anydev_plugin_arg *args, size_t arg_count);
  PLUGIN_SLOT(native_memory) * get_buffer;

  // Only for a tier that has addresses.
  anydev_status (*list_pointers)(const anydev_plugin_device *device, cl_kernel kernel,
                                 const struct buffer *pointers);
  anydev_status (*alloc_base)(anydev_plugin_device *device, anydev_memory_kind kind, size_t size,
                              void **base);
  void (*free_base)(anydev_plugin_device *device, void *base);
  anydev_status (*set_address)(anydev_plugin_device *device, cl_kernel kernel, cl_uint index,
                               const void *address);
};

extern const struct tier usm_tier, svm_tier, buffer_tier;

// SVM and USM promise an alignment of 128 bytes at most. Those tiers allocate a little more, up to
// this.
enum { ALIGNMENT_SLACK = 4096 };

static inline void *align_address(void *address, size_t alignment) {
  return (char *)address + (-(uintptr_t)address & (alignment - 1));
}

// ---- addresses.c: the slots that the svm and usm tiers share

anydev_status addresses_open(anydev_plugin_device *device);
void addresses_close(anydev_plugin_device *device);
PLUGIN_SLOT(alloc) addresses_alloc;
PLUGIN_SLOT(free) addresses_free;
PLUGIN_SLOT(import_release) addresses_end_import;
PLUGIN_SLOT(native_memory) addresses_get_buffer;
anydev_status addresses_copy_2d(anydev_plugin_queue *queue, const anydev_plugin_copy *copy);
anydev_status addresses_set_pointers(anydev_plugin_queue *queue, anydev_plugin_kernel *kernel,
                                     const anydev_plugin_arg *args, size_t arg_count);

// Queues may not use one buffer at once, so each copy gets its own, which the caller releases.
// Memory that has no owner gets none.
struct place;
anydev_status addresses_open_place(const anydev_plugin_device *device,
                                   const anydev_plugin_span *span, struct place *place);

// Gives a handle to `memory`, which has its address. `base` is the driver's own pointer.
anydev_status addresses_adopt(anydev_plugin_device *device, anydev_plugin_memory *memory,
                              void *base);

// Gives the driver the freed memory that no launch can reach any more.
void addresses_collect(anydev_plugin_device *device);

// ---- tier_buffer.c

// Gives a command a view that holds the span. It calls order_begin, even if it fails.
anydev_status buffer_claim_view(anydev_plugin_queue *queue, const anydev_plugin_span *span,
                                bool writes, cl_mem *view, size_t *offset);

// ---- image.c

anydev_status image_enqueue_copy(anydev_plugin_queue *queue, const anydev_plugin_image_copy *copy);

// For an image or a sampler.
anydev_status image_set_arg(anydev_plugin_device *device, cl_kernel kernel, cl_uint index,
                            const anydev_plugin_arg *arg);

// ---- queue.c

// Ends every submission. It takes the status of the enqueueing, and returns the outcome.
anydev_status queue_start(anydev_plugin_queue *queue, anydev_status enqueued);

// ---- launch.c

// Goes before a source, to let the kernels that call get_global_size be split.
extern const char launch_preamble[];

// ---- rect.c

// One side of a copy. With no buffer, it is the span's address on the host.
struct place {
  cl_mem buffer;
  size_t offset;
};

anydev_status rect_enqueue(const anydev_plugin_queue *queue, const anydev_plugin_copy *copy,
                           struct place to, struct place from);

// ---- order.c

// Returns a queue of the device with this handle, or NULL if there is no memory.
anydev_plugin_queue *order_add_queue(anydev_plugin_device *device, cl_command_queue handle);
void order_remove_queue(anydev_plugin_queue *queue);
void order_close(anydev_plugin_device *device);

// Under the device's lock. The first gives the queue's next command a ticket. The second says that
// this command must follow an earlier one, and the third whether all up to a ticket have ended.
void order_begin(anydev_plugin_queue *queue);
anydev_status order_after(anydev_plugin_queue *queue, const anydev_plugin_queue *other,
                          uint64_t ticket);
bool order_has_finished(const anydev_plugin_device *device, uint64_t ticket);

// Without the lock, before and after the command is enqueued.
anydev_status order_enqueue_waits(anydev_plugin_queue *queue);
void order_end(anydev_plugin_queue *queue);

void order_note_wait(anydev_plugin_queue *queue, const anydev_plugin_queue *other, uint64_t ticket);
void order_note_finished(anydev_plugin_queue *queue, uint64_t ticket);

// ---- failure_markers.c

anydev_status markers_add(anydev_plugin_queue *queue);

// Gives the queue the failure of any that has ended, and lets go of those.
void markers_poll(anydev_plugin_queue *queue);
void markers_release(anydev_plugin_queue *queue);

// ---- limits.c

void limits_read(anydev_plugin_device *device, const anydev_device_info *listed);

// `grid` is the launch's, or its bulk. It may get a group size, if it leaves that open.
anydev_status limits_check(const anydev_plugin_device *device, const anydev_plugin_launch *launch,
                           struct grid *grid);
bool limits_allow_split(const struct limits *limits, const anydev_plugin_launch *launch);

// ---- include_folders.c

struct opencl_options {
  struct build_options common; // first, so that include_folder_add can find the rest
  struct buffer aliases;       // each an os_folder_alias that the words name
};

anydev_status include_folder_add(struct build_options *common, const char *path);
void include_folders_end(struct opencl_options *options);

// ---- discovery.c

// Fills in the device's api, platform, id, ordinal and tier.
anydev_status opencl_find_device(const anydev_plugin_host *host, const char *key,
                                 const anydev_device_info *listed, anydev_plugin_device *device);
