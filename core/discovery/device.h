// A listed device. It lives as long as the process, and opens its driver on first use.
#ifndef ANYDEV_DISCOVERY_DEVICE_H
#define ANYDEV_DISCOVERY_DEVICE_H

#include <stdatomic.h>

#include "discovery/listing.h"
#include "memory/pool.h"
#include "queue/timeline.h"
#include "support/error.h"
#include "support/os.h"

enum device_state { DEVICE_CLOSED, DEVICE_OPEN, DEVICE_LOST };

struct anydev_device {
  // Released when the device opens; acquiring DEVICE_OPEN makes `native` and `pool` visible.
  _Atomic(enum device_state) state;
  int index;
  size_t alignment; // of every allocation
  struct plugin *plugin;
  const anydev_plugin *table; // empty until the device has been opened
  anydev_plugin_device *native;
  struct pool *pool;
  const struct listed_device *listed;
  anydev_device_info info;

  os_mutex open_lock;   // serialises opening the device and creating its default queue
  os_mutex mirror_lock; // see memory/mirror.h
  os_mutex serial_lock; // stands in for every queue's lock on a backend that has no queues
  _Atomic(anydev_queue *) default_queue; // released by its creator
  _Atomic(anydev_queue *) spare_queue;   // for staged copies, which take it by exchange
  struct timeline timeline;
};

// Returns the error for a NULL handle from a public function.
#define REQUIRE_HANDLE(handle) \
  if (UNLIKELY(!(handle))) return fail_null_handle(__func__, #handle)

// INVALID_ARGUMENT, or the reason why there is no device at all.
__attribute__((cold)) anydev_status fail_null_handle(const char *function, const char *what);

anydev_status device_create(struct plugin *plugin, const struct listed_device *listed, int index,
                            anydev_device **device);

anydev_status device_open(anydev_device *device);

// Opens the device if need be. Fails if it cannot take new work.
static inline anydev_status device_require(anydev_device *device) {
  if (LIKELY(atomic_load_explicit(&device->state, memory_order_acquire) == DEVICE_OPEN)) {
    return ANYDEV_OK;
  }
  return device_open(device);
}

static inline bool device_has_queues(const anydev_device *device) {
  return device->table->queue_create != NULL;
}

// Like device_require, and fails too if the backend has no native handles.
anydev_status device_require_native(anydev_device *device);

// Whether the device's queues can use the device memory and events of `other` directly.
bool device_reaches(const anydev_device *device, const anydev_device *other);

// Turns a plugin's failure into the last error, and notes the loss of the device.
__attribute__((cold)) anydev_status device_fail(anydev_device *device, anydev_status status);

// Every result of a plugin's slot passes through this.
static inline anydev_status device_result(anydev_device *device, anydev_status status) {
  return LIKELY(status == ANYDEV_OK) ? ANYDEV_OK : device_fail(device, status);
}

#endif
