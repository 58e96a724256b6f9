// An in-order queue: its life, how far it has got, and the list of its device's queues.
#pragma once

#include "core/memory/stash.h"
#include "core/queue/failures.h"
#include "core/trace/trace.h"

#define NO_SYNC UINT64_MAX

struct anydev_queue {
  anydev_device *device;
  anydev_plugin_queue *native; // NULL on a backend that has no queues
  unsigned flags;
  bool is_timed;          // for the log or the trace
  atomic_uint references; // the application's, and those of events and mirrors

  // Held while submitting. It points to `own_lock`, or to the device's serial lock.
  os_mutex *lock;
  os_mutex own_lock;
  struct mirror *checked_out;
  struct list timings;        // commands whose time has yet to be reported
  struct timing *last_traced; // from which the next command's distance is measured
  struct trace_track track;

  // A command's position is its number in the queue, from 1. `submitted` is released under the
  // lock once the plugin has the command. `completed` is released by whoever sees work finish.
  _Atomic uint64_t submitted, completed;

  // The position of the latest command that was its kernel's first launch, for which the driver may
  // have had to compile. A hint that orders nothing.
  _Atomic uint64_t first_launch;

  // Held while syncing, so that a failure is stored before any later sync can return.
  os_mutex sync_lock;

  // The position that a sync in the plugin is waiting for, or NO_SYNC. Set under `lock`, and
  // released once the sync has stored its failure.
  _Atomic uint64_t syncing_to;

  struct failures failures;

  // The waits whose events' outcomes are not known yet, oldest first (outcome.h).
  os_mutex dependency_lock; // taken before the lock of the failures
  struct list dependencies;
  atomic_bool has_dependencies; // written under that lock, after any failure has been stored

  struct stash stash;
  struct list link; // among the device's queues, under their lock
  uint64_t serial;  // its number among them, from 1
};

enum { MAX_SPARE_QUEUES = 16 };

struct device_queues {
  // Guards the next four. A queue's lock is only tried under it, since a submission may block.
  os_mutex lock;
  struct list all; // in order of creation
  uint64_t created_count;
  struct list marks;    // see fence.h
  uint64_t fence_epoch; // every busy queue has a mark for the work up to this

  os_mutex serial_lock;  // stands in for every queue's lock on a backend that has no queues
  os_mutex default_lock; // held while the default queue is created
  _Atomic(anydev_queue *) default_queue;            // released by its creator
  _Atomic(anydev_queue *) spares[MAX_SPARE_QUEUES]; // staged copies take one by exchange
};

extern __attribute__((visibility("hidden"))) struct device_queues queues_by_device[MAX_DEVICES];

static inline struct device_queues *queues_of(const anydev_device *device) {
  return &queues_by_device[device->index];
}

void queues_init(const anydev_device *device);

// Steps through the queues, starting from NULL and holding a reference to the current one. No lock
// is held between steps. Run it to the end. A detached device has none.
bool queues_next(const anydev_device *device, anydev_queue **queue);

anydev_queue *queue_retain(anydev_queue *queue);
void queue_release(anydev_queue *queue);

// Takes it out of its device's list.
void queue_unlist(anydev_queue *queue);

// The position of the last command.
static inline uint64_t queue_position(const anydev_queue *queue) {
  return atomic_load_explicit(&queue->submitted, memory_order_acquire);
}

// If so, the emulated memory that the command named has been written back too.
static inline bool queue_has_completed(const anydev_queue *queue, uint64_t position) {
  return atomic_load_explicit(&queue->completed, memory_order_acquire) >= position;
}

static inline bool queue_is_idle(const anydev_queue *queue) {
  return queue_has_completed(queue, queue_position(queue));
}

void queue_note_completed(anydev_queue *queue, uint64_t position);

// Gives the command that was just submitted its position.
static inline uint64_t queue_count_command(anydev_queue *queue) {
  assert(os_holds_lock(queue->lock));
  uint64_t position = atomic_load_explicit(&queue->submitted, memory_order_relaxed) + 1;
  atomic_store_explicit(&queue->submitted, position, memory_order_release);
  return position;
}

// Calls the plugin's sync, and stores its failure as having come by `position`.
void queue_sync_in_plugin(anydev_queue *queue, uint64_t position);

// On a backend without queues, waits for the command that was just submitted.
static inline void queue_separate_commands(anydev_queue *queue) {
  if (!device_has_queues(queue->device)) queue_sync_in_plugin(queue, queue_position(queue) + 1);
}
