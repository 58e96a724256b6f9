// How far a device has got with its work, so that what the work refers to can be released later
// without anybody waiting for it.
//
// The epoch counts submissions to all of the device's queues. Everything up to `settled` has
// finished. The queues drive both numbers. Submitting only bumps the epoch; the cost of finding out
// what has finished is paid when something is waiting to be released.
#pragma once

#include "base/list.h"
#include "core/device/device.h"

// All that memory asks of the queues, which lie above it.
struct timeline_ops {
  // Both raise `settled`: the first as far as it can at once, the second by waiting for all the
  // work submitted so far. They leave failures with their queues, and may change the last error.
  void (*poll)(anydev_device *device);
  void (*wait)(anydev_device *device);

  // Whether each queue has by now been seen between two submissions. `progress` starts at 0.
  bool (*outlast_submissions)(anydev_device *device, uint64_t *progress);

  // For a slab that is destroyed while its mirrors still mention queues.
  void (*forget_queue)(anydev_queue *queue);
};

// Embedded in an object whose release must wait.
struct deferred {
  struct list link;
  uint64_t epoch;
  void (*release)(struct deferred *deferred);
};

struct timeline {
  // Bumped with release after a command is in its queue, so that whoever acquires an epoch also
  // sees every queue's position for it.
  _Alignas(CACHE_LINE) _Atomic uint64_t epoch;
  _Atomic uint64_t settled;   // released once the work is seen to have finished
  atomic_uint deferred_count; // a hint, to skip needless work
  const struct timeline_ops *ops;

  _Alignas(CACHE_LINE) os_mutex lock;
  struct list deferred; // in order of epoch
  struct list stashes;  // whose blocks wait for work too
};

extern __attribute__((visibility("hidden"))) struct timeline timelines[MAX_DEVICES];

static inline struct timeline *timeline_of(const anydev_device *device) {
  return &timelines[device->index];
}

void timeline_init(const anydev_device *device, const struct timeline_ops *ops);

static inline uint64_t timeline_epoch(const struct timeline *timeline) {
  return atomic_load_explicit(&timeline->epoch, memory_order_acquire);
}

static inline uint64_t timeline_settled(const struct timeline *timeline) {
  return atomic_load_explicit(&timeline->settled, memory_order_acquire);
}

static inline uint64_t timeline_bump(const anydev_device *device) {
  return atomic_fetch_add_explicit(&timeline_of(device)->epoch, 1, memory_order_release) + 1;
}

// Whether work has been submitted since that epoch, and some work has yet to finish.
static inline bool timeline_is_busy_since(const struct timeline *timeline, uint64_t since) {
  uint64_t epoch = timeline_epoch(timeline);
  return epoch != since && epoch > timeline_settled(timeline);
}

static inline bool timeline_has_deferred(const anydev_device *device) {
  return atomic_load_explicit(&timeline_of(device)->deferred_count, memory_order_relaxed) != 0;
}

// Calls `release` once the work submitted so far has finished, which may be at once. On a detached
// device it is never called.
void timeline_defer(anydev_device *device, struct deferred *deferred,
                    void (*release)(struct deferred *));

// Settles what it can, and runs the releases that are due. Advance never waits; drain waits for
// all the work submitted so far. Both keep the last error.
void timeline_advance(anydev_device *device);
void timeline_drain(anydev_device *device);
