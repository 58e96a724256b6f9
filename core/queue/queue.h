// An in-order queue: submitting to it, and waiting for it.
#ifndef ANYDEV_CORE_QUEUE_QUEUE_H
#define ANYDEV_CORE_QUEUE_QUEUE_H

#include "base/list.h"
#include "base/os/lock.h"
#include "core/discovery/device.h"
#include "core/memory/stash.h"
#include "core/queue/failures.h"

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

  // The waits whose events' outcomes are not known yet, oldest first (dependency.c).
  os_mutex dependency_lock; // taken before the lock of the failures
  struct list dependencies;
  atomic_bool has_dependencies; // written under that lock, after any failure has been stored

  struct stash stash;
  struct list link; // in the timeline, under its lock
  uint64_t serial;
};

// Creates a queue for the core's own use, or the application's.
anydev_status queue_create(anydev_device *device, unsigned flags, anydev_queue **queue);

anydev_queue *queue_retain(anydev_queue *queue);
void queue_release(anydev_queue *queue);

// The position of the last command.
static inline uint64_t queue_position(const anydev_queue *queue) {
  return atomic_load_explicit(&queue->submitted, memory_order_acquire);
}

// If so, the emulated memory that the command named has been written back too.
static inline bool queue_has_completed(const anydev_queue *queue, uint64_t position) {
  return atomic_load_explicit(&queue->completed, memory_order_acquire) >= position;
}

void queue_note_completed(anydev_queue *queue, uint64_t position);

// Gives the command that was just submitted its position. The caller holds the lock.
static inline uint64_t queue_count_command(anydev_queue *queue) {
  uint64_t position = atomic_load_explicit(&queue->submitted, memory_order_relaxed) + 1;
  atomic_store_explicit(&queue->submitted, position, memory_order_release);
  return position;
}

// What is being submitted, for the log and the trace.
struct command {
  const char *verb;
  const char *kernel; // or NULL
  size_t amount;      // of work-items or bytes
  struct timing *timing;
};

// Every call to a plugin's submitting slots stands between these two. If begin succeeds, end must
// follow, and returns the `status` that it is given.
anydev_status queue_begin(anydev_queue *queue, struct command *command);
anydev_status queue_end(anydev_queue *queue, struct command *command, anydev_status status);

// On a backend without queues, waits for the command that was just submitted.
void queue_separate_commands(anydev_queue *queue);

// Waits for the queue's work and returns its first failure.
enum failure_policy { KEEP_FAILURE, CLEAR_FAILURE };
anydev_status queue_finish(anydev_queue *queue, enum failure_policy policy);

#endif
