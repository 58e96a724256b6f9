// How far a device has got with its work, so that what the work refers to can be released later
// without anybody waiting for it.
//
// The epoch counts submissions to all of the device's queues. Everything up to `settled` has
// finished. Submitting only bumps the epoch; the cost of finding out what has finished is paid
// when something is waiting to be released, by recording an event on each busy queue (a fence) and
// polling those.
#ifndef ANYDEV_CORE_QUEUE_TIMELINE_H
#define ANYDEV_CORE_QUEUE_TIMELINE_H

#include <stdatomic.h>

#include "anydev/anydev.h"
#include "base/list.h"
#include "base/macros.h"
#include "base/os/lock.h"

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

  // Taken before a queue's lock, which is then only tried.
  _Alignas(CACHE_LINE) os_mutex lock;
  struct list queues; // in order of creation
  uint64_t queues_created;
  struct list marks;    // events that have to finish, each before its epoch can settle
  uint64_t fence_epoch; // every busy queue has a mark for the work up to this
  struct list deferred; // in order of epoch
};

void timeline_init(struct timeline *timeline);

static inline uint64_t timeline_epoch(const struct timeline *timeline) {
  return atomic_load_explicit(&timeline->epoch, memory_order_acquire);
}

static inline uint64_t timeline_settled(const struct timeline *timeline) {
  return atomic_load_explicit(&timeline->settled, memory_order_acquire);
}

static inline uint64_t timeline_bump(struct timeline *timeline) {
  return atomic_fetch_add_explicit(&timeline->epoch, 1, memory_order_release) + 1;
}

void timeline_add_queue(struct timeline *timeline, anydev_queue *queue);
void timeline_remove_queue(struct timeline *timeline, anydev_queue *queue);

// Steps through the queues, starting from NULL and holding a reference to the current one. No lock
// is held between steps. Run it to the end. A detached device has none.
bool timeline_next_queue(struct timeline *timeline, anydev_queue **queue);

// Counts the work so far on another device's queue as this device's, because it uses its memory.
void timeline_add_guest(anydev_device *device, anydev_queue *guest);

// Calls `release` once the work submitted so far has finished, which may be at once. On a detached
// device it is never called.
void timeline_defer(anydev_device *device, struct deferred *deferred,
                    void (*release)(struct deferred *));

// Settles what it can, and runs the releases that are due. Advance never waits; drain waits for
// all the work submitted so far. Both keep the last error, and leave failures with their queues.
void timeline_advance(anydev_device *device);
void timeline_drain(anydev_device *device);

#endif
