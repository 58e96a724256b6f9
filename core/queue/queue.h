// An in-order queue: its life, how far it has got, and the list of its device's queues.
#pragma once

#include "base/os/thread.h"
#include "core/memory/stash.h"
#include "core/queue/failures.h"
#include "core/trace/trace.h"

#define NO_SYNC UINT64_MAX

struct anydev_queue {
  anydev_device *device;
  anydev_plugin_queue *native; // NULL on a backend that has no queues
  unsigned flags;
  atomic_uint generation; // its device's; only a default queue's changes
  bool is_timed;          // for the log or the trace

  // A mirror remembers its last queue for as long as it likes, so that must not keep the driver's.
  // Subtracting from either acquires and releases.
  atomic_uint references; // the application's, and those of events; they keep `native`
  atomic_uint mentions;   // by mirrors, and one for all the references; they keep this struct

  // Held while submitting. It points to `own_lock`, or to the device's serial lock.
  os_mutex *lock;
  os_mutex own_lock;
  _Atomic(struct recording *) recording; // under the lock, and read without it only as a hint
  size_t last_recording_bytes;
  struct mirror *checked_out;
  struct timing *open_timing; // of the command that is being submitted
  struct list timings;        // commands whose time has yet to be reported
  struct timing *last_traced; // from which the next command's distance is measured
  struct trace_track track;

  // A command's position is its number in the queue, from 1. `submitted` is released under the
  // lock once the plugin has the command. `completed` is released by whoever sees work finish.
  _Atomic uint64_t submitted, completed;

  // The position of the last event for which the plugin's wait gave OK. Its waiter releases it to a
  // sync. If an earlier event takes a later one's place, that only costs a full sync.
  _Atomic uint64_t succeeded;

  // The position of the latest command that was its kernel's first launch, for which the driver may
  // have had to compile. A hint that orders nothing.
  _Atomic uint64_t first_launch;

  // The position of the latest host call, or of a wait that one may come before. Stored under the
  // lock. It orders nothing, since only a thread that submits later needs to see it.
  _Atomic uint64_t last_call;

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

static inline bool queue_is_default(const anydev_queue *queue) {
  const struct device_queues *queues = queues_of(queue->device);
  return queue == atomic_load_explicit(&queues->default_queue, memory_order_relaxed);
}

// Those that the plugin is given.
static inline unsigned queue_native_flags(const anydev_queue *queue) {
  return queue->is_timed ? queue->flags | ANYDEV_QUEUE_PROFILING : queue->flags;
}

// NULL unless it is recording.
static inline struct recording *queue_recording(const anydev_queue *queue) {
  return atomic_load_explicit(&queue->recording, memory_order_relaxed);
}

// This thread is in a function that was given to anydev_queue_call. If that waited or submitted, it
// could wait for itself, so the public functions that do start with one of the next three.
extern OS_THREAD_LOCAL bool is_in_callback;
anydev_status require_no_callback(const anydev_device *device, const char *function);

// For what cannot be recorded.
anydev_status queue_require_running(const anydev_queue *queue, const char *function);

// Whether it went with an earlier worker of its device.
static inline bool queue_is_outdated(const anydev_queue *queue) {
  return atomic_load_explicit(&queue->generation, memory_order_relaxed) !=
         device_generation(queue->device);
}

__attribute__((cold)) anydev_status queue_refuse_outdated(const anydev_queue *queue);

// Both take the queue's lock, unless it can take no more work. The second is for a public function.
static inline anydev_status queue_lock_for_work(anydev_queue *queue) {
  TRY(device_require(queue->device));
  os_lock(queue->lock);
  if (LIKELY(!queue_is_outdated(queue))) return ANYDEV_OK;
  os_unlock(queue->lock);
  return queue_refuse_outdated(queue);
}

anydev_status queue_lock_open(anydev_queue *queue, const char *function);

anydev_queue *queue_retain(anydev_queue *queue);
void queue_release(anydev_queue *queue);

anydev_queue *queue_mention(anydev_queue *queue);
void queue_drop_mention(anydev_queue *queue);

// Of one that is only mentioned. NULL if it has been destroyed, and so has finished its work.
anydev_queue *queue_try_retain(anydev_queue *queue);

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

// If so, finish it before a copy with memory that the worker lacks. That would wait for the queue
// anyway, but under its lock, which a fork needs.
static inline bool queue_is_busy_in_worker(const anydev_queue *queue) {
  return queue->device->info.is_isolated && !queue_is_idle(queue);
}

// Whether a function of the application's may yet write host memory before the next command runs.
static inline bool queue_awaits_call(const anydev_queue *queue) {
  return !queue_has_completed(queue, atomic_load_explicit(&queue->last_call, memory_order_relaxed));
}

// For the command that is being submitted.
static inline void queue_note_call(anydev_queue *queue) {
  assert(os_holds_lock(queue->lock));
  atomic_store_explicit(&queue->last_call, queue_position(queue) + 1, memory_order_relaxed);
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
