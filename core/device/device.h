// A listed device. It lives as long as the process, and opens its driver on first use. The layers
// above keep what they need for it in tables of their own, by its index.
#pragma once

#include <stdatomic.h>

#include "base/os/app_state.h"
#include "base/os/lock.h"
#include "core/common/error.h"
#include "core/probe/listing.h"

// In the last two the device is detached from its driver: no slot is called, and nothing that the
// driver holds is released. Only a reset leads back from LOST or FORKED.
enum device_state { DEVICE_CLOSED, DEVICE_OPEN, DEVICE_LOST, DEVICE_FORKED, DEVICE_SHUT_DOWN };

enum { MAX_DEVICES = 256 };

struct anydev_device {
  // Released when the device opens; acquiring DEVICE_OPEN makes what that set up visible.
  _Atomic(enum device_state) state;
  int index;
  atomic_uint generation; // counts its resets; locks order it with what it marks as outdated
  bool has_driver;        // which neither a fork nor exit leaves usable; set when the device opens
  size_t alignment;       // of every allocation
  struct plugin *plugin;
  const anydev_plugin *table; // empty until the device has been opened
  anydev_plugin_device *native;
  const struct listed_device *listed;
  anydev_device_info info;

  anydev_status (*on_open)(anydev_device *device);
  os_mutex open_lock;
  bool was_tried; // its driver was asked to open it; under that lock

  // The threads in the slots of a device that has a driver. One counts itself and then reads
  // `state`, and exit does the opposite, all sequentially consistent.
  _Alignas(CACHE_LINE) atomic_uint callers;
};

// `on_open` runs once the plugin has opened the device, and before any other thread can use it.
anydev_status device_create(const struct listed_device *listed, int index,
                            anydev_status (*on_open)(anydev_device *device),
                            anydev_device **device);

// Both are for a device that has yet to be used.
anydev_status device_isolate(anydev_device *device, uint64_t hang_timeout_ms);
void device_discard(anydev_device *device);

anydev_status device_open(anydev_device *device);

// Opens the device if need be. Fails if it cannot take new work.
static inline anydev_status device_require(anydev_device *device) {
  if (LIKELY(atomic_load_explicit(&device->state, memory_order_acquire) == DEVICE_OPEN)) {
    return ANYDEV_OK;
  }
  return device_open(device);
}

static inline bool device_was_opened(const anydev_device *device) {
  return atomic_load_explicit(&device->state, memory_order_acquire) != DEVICE_CLOSED;
}

// Whether its driver is in this process.
static inline bool device_has_driver_here(const anydev_device *device) {
  return device->has_driver && !device->info.is_isolated;
}

static inline bool device_has_queues(const anydev_device *device) {
  return device->table->queue_create != NULL;
}

// Like device_require, and fails too if the backend has no native handles.
anydev_status device_require_native(anydev_device *device);

// Whether the device's queues can use the device memory and events of `other` directly.
bool device_reaches(anydev_device *device, const anydev_device *other);

// Turns a plugin's failure into the last error, and notes the loss of the device.
__attribute__((cold)) anydev_status device_fail(anydev_device *device, anydev_status status);

// Puts the device's id before the last error, unless `status` is OK, and returns `status`.
anydev_status device_name_in_error(const anydev_device *device, anydev_status status);

// Every result of a plugin's slot passes through this.
static inline anydev_status device_result(anydev_device *device, anydev_status status) {
  return LIKELY(status == ANYDEV_OK) ? ANYDEV_OK : device_fail(device, status);
}

// ---- Calling slots

// Calls a slot of an open device, or fails as a slot would if the device is detached.
#define CALL_SLOT(device, slot, ...)                                               \
  (device_enter(device) ? device_leave(device, (device)->table->slot(__VA_ARGS__)) \
                        : device_refuse(device))

// The same for a slot that the plugin may lack, which then gives UNSUPPORTED.
#define CALL_OPTIONAL_SLOT(device, slot, ...) \
  ((device)->table->slot ? CALL_SLOT(device, slot, __VA_ARGS__) : ANYDEV_ERROR_UNSUPPORTED)

// Whether a slot's result leaves the job to the core. Its message is then dropped.
static inline bool plugin_declined(anydev_status status) {
  if (status == ANYDEV_ERROR_UNSUPPORTED) error_forget_from_plugin();
  return status == ANYDEV_ERROR_UNSUPPORTED;
}

#define CALL_VOID_SLOT(device, slot, ...)                                            \
  (device_enter(device)                                                              \
       ? ((device)->table->slot(__VA_ARGS__), (void)device_leave(device, ANYDEV_OK)) \
       : (void)0)

bool device_enter_driver(anydev_device *device);
void device_leave_driver(anydev_device *device);
__attribute__((cold)) anydev_status device_refuse(const anydev_device *device);

static inline bool device_enter(anydev_device *device) {
  return !device->has_driver || device_enter_driver(device);
}

static inline anydev_status device_leave(anydev_device *device, anydev_status status) {
  if (device->has_driver) device_leave_driver(device);
  return status;
}

// Whatever may start a driver's compiler stands between these two, since a compiler installs signal
// and exit handlers. If begin succeeds, end must follow, and returns the `status` that it is given.
anydev_status device_begin_compiling(anydev_device *device, struct app_state *state);
anydev_status device_end_compiling(anydev_device *device, struct app_state *state,
                                   anydev_status status);

// ---- The steps of a reset. All but the first are under the open lock.

// Ends every wait for the worker.
void device_cut_worker(anydev_device *device);

// Leaves the device lost, and in a new generation.
anydev_status device_stop_worker(anydev_device *device);
anydev_status device_start_worker(anydev_device *device);
anydev_status device_reopen(anydev_device *device);

// An object that read this before it was made, and finds it changed, went with its worker.
static inline unsigned device_generation(const anydev_device *device) {
  return atomic_load_explicit(&device->generation, memory_order_relaxed);
}

// ---- Fork and exit

// After a fork, the locks of a detached device and of its queues may be held by threads that are
// gone. Check this before taking one. Those of its pool, stashes and timeline are exceptions.
static inline bool device_is_detached(const anydev_device *device) {
  return atomic_load_explicit(&device->state, memory_order_acquire) >= DEVICE_FORKED;
}

// Does nothing to a device that is closed, is detached already, or has no driver. Returns whether
// it detached a device that had not been lost.
bool device_detach(anydev_device *device, enum device_state state);

// In the child of a fork, while it has one thread.
void device_enter_child(anydev_device *device);
