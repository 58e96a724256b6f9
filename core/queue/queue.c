#include "core/queue/queue.h"

#include <stdlib.h>

#include "base/list.h"
#include "base/macros.h"
#include "base/os/lock.h"
#include "core/common/app_state.h"
#include "core/common/error.h"
#include "core/common/locks.h"
#include "core/common/log.h"
#include "core/discovery/device.h"
#include "core/memory/mirror.h"
#include "core/memory/pool.h"
#include "core/memory/stash.h"
#include "core/process/exit.h"
#include "core/queue/dependency.h"
#include "core/queue/failures.h"
#include "core/queue/timeline.h"
#include "core/queue/timing.h"
#include "core/trace/trace.h"

// ---- Lifetime

// Several drivers give each queue a thread, or a file.
static anydev_status create_in_plugin(anydev_device *device, void *const *foreign, unsigned flags,
                                      anydev_plugin_queue **native) {
  if (foreign) return CALL_SLOT(device, import_queue, device->native, *foreign, flags, native);
  if (!device->has_driver) return device->table->queue_create(device->native, flags, native);
  struct app_state state;
  app_state_save(&state, MAY_START_THREADS);
  anydev_status status = CALL_SLOT(device, queue_create, device->native, flags, native);
  app_state_restore(&state);
  return status;
}

// `foreign` points to the native queue to wrap, or is NULL for a new one.
static anydev_status create(anydev_device *device, void *const *foreign, unsigned flags,
                            anydev_queue **queue) {
  if (flags & ~(unsigned)ANYDEV_QUEUE_PROFILING) {
    return fail(ANYDEV_ERROR_INVALID_ARGUMENT, "unknown queue flags 0x%x", flags);
  }
  anydev_queue *created = calloc(1, sizeof *created);
  if (!created) return fail_no_memory();
  created->is_timed = log_is_verbose() || trace_is_on();
  if (device_has_queues(device)) {
    unsigned native_flags = created->is_timed ? flags | ANYDEV_QUEUE_PROFILING : flags;
    anydev_status status = create_in_plugin(device, foreign, native_flags, &created->native);
    if (status != ANYDEV_OK) {
      free(created);
      return device_fail(device, status);
    }
  }
  created->device = device;
  created->flags = flags;
  created->lock = device_has_queues(device) ? &created->own_lock : &device->serial_lock;
  atomic_init(&created->references, 1);
  os_mutex_init(&created->own_lock, RANK_TODO);
  os_mutex_init(&created->sync_lock, RANK_TODO);
  atomic_init(&created->syncing_to, NO_SYNC);
  failures_init(&created->failures);
  os_mutex_init(&created->dependency_lock, RANK_TODO);
  list_init(&created->dependencies);
  os_mutex_init(&created->stash.lock, RANK_TODO);
  list_init(&created->timings);
  timeline_add_queue(&device->timeline, created);
  *queue = created;
  return ANYDEV_OK;
}

anydev_status queue_create(anydev_device *device, unsigned flags, anydev_queue **queue) {
  return create(device, NULL, flags, queue);
}

anydev_queue *queue_retain(anydev_queue *queue) {
  atomic_fetch_add_explicit(&queue->references, 1, memory_order_relaxed);
  return queue;
}

void queue_release(anydev_queue *queue) {
  if (atomic_fetch_sub_explicit(&queue->references, 1, memory_order_acq_rel) != 1) return;
  if (device_has_queues(queue->device)) CALL_VOID_SLOT(queue->device, queue_destroy, queue->native);
  failure_clear(&queue->failures.first);
  free(queue);
}

anydev_status anydev_queue_create(anydev_device *device, unsigned flags, anydev_queue **queue) {
  if (!queue) return fail_null("queue");
  *queue = NULL;
  REQUIRE_HANDLE(device);
  TRY(device_require(device));
  return queue_create(device, flags, queue);
}

anydev_status anydev_queue_import(anydev_device *device, void *native_queue, unsigned flags,
                                  anydev_queue **queue) {
  if (!queue) return fail_null("queue");
  *queue = NULL;
  REQUIRE_HANDLE(device);
  TRY(device_require_native(device));
  if (device_has_queues(device)) return create(device, &native_queue, flags, queue);
  return fail(ANYDEV_ERROR_UNSUPPORTED, "%s: this backend has no queues", device->info.id);
}

static SLOW_PATH anydev_queue *create_default_queue(anydev_device *device) {
  if (device_require(device) != ANYDEV_OK) return NULL;
  os_lock(&device->open_lock);
  anydev_queue *queue = atomic_load_explicit(&device->default_queue, memory_order_relaxed);
  unsigned flags = log_is_verbose() ? ANYDEV_QUEUE_PROFILING : 0;
  if (!queue && queue_create(device, flags, &queue) == ANYDEV_OK) {
    atomic_store_explicit(&device->default_queue, queue, memory_order_release);
  }
  os_unlock(&device->open_lock);
  return queue;
}

anydev_queue *anydev_default_queue(anydev_device *device) {
  if (UNLIKELY(!device)) {
    fail_null_handle(__func__, "device");
    return NULL;
  }
  anydev_queue *queue = atomic_load_explicit(&device->default_queue, memory_order_acquire);
  return LIKELY(queue) ? queue : create_default_queue(device);
}

anydev_device *anydev_queue_device(const anydev_queue *queue) {
  if (LIKELY(queue)) return queue->device;
  fail_null_handle(__func__, "queue");
  return NULL;
}

// ---- Failures

static SLOW_PATH void keep_plugin_failure(anydev_queue *queue, anydev_status status,
                                          uint64_t position) {
  // The work may be using the caller's own memory.
  if (device_is_detached(queue->device)) exit_await_drivers(ANYDEV_FOREVER);
  char *saved = error_save();
  failures_add(&queue->failures, device_fail(queue->device, status), position);
  error_restore(saved, ANYDEV_OK);
}

static inline void sync_with_plugin(anydev_queue *queue, uint64_t position) {
  anydev_status status = CALL_SLOT(queue->device, sync, queue->device->native, queue->native);
  if (UNLIKELY(status != ANYDEV_OK)) keep_plugin_failure(queue, status, position);
}

// ---- Submitting

HOT_PATH anydev_status queue_begin(anydev_queue *queue, struct command *command) {
  TRY(device_require(queue->device));
  os_lock(queue->lock);
  if (UNLIKELY(queue->is_timed)) timing_start(queue, command);
  return ANYDEV_OK;
}

void queue_separate_commands(anydev_queue *queue) {
  if (!device_has_queues(queue->device)) sync_with_plugin(queue, queue_position(queue) + 1);
}

HOT_PATH anydev_status queue_end(anydev_queue *queue, struct command *command,
                                 anydev_status status) {
  queue_separate_commands(queue);
  // Even a command that failed may have submitted transfers of emulated memory.
  queue_count_command(queue);
  if (UNLIKELY(command->timing)) timing_stop(queue, command, status == ANYDEV_OK);
  timeline_bump(&queue->device->timeline);
  os_unlock(queue->lock);
  if (UNLIKELY(queue->is_timed)) timing_report_finished(queue);
  return status;
}

// ---- Waiting

void queue_note_completed(anydev_queue *queue, uint64_t position) {
  uint64_t known = atomic_load_explicit(&queue->completed, memory_order_relaxed);
  while (known < position &&
         !atomic_compare_exchange_weak_explicit(&queue->completed, &known, position,
                                                memory_order_release, memory_order_relaxed)) {
  }
  uint64_t first_launch = atomic_load_explicit(&queue->first_launch, memory_order_relaxed);
  if (UNLIKELY(known < first_launch && first_launch <= position)) exit_renew_handler();
}

anydev_status queue_finish(anydev_queue *queue, enum failure_policy policy) {
  if (UNLIKELY(device_is_detached(queue->device))) {
    exit_await_drivers(ANYDEV_FOREVER);
    return device_require(queue->device);
  }
  uint64_t began = trace_begin();
  unsigned cleared_count = failures_cleared_count(&queue->failures);
  os_lock(&queue->sync_lock);
  os_lock(queue->lock);
  mirror_write_back(queue);
  uint64_t position = queue_position(queue);
  atomic_store_explicit(&queue->syncing_to, position, memory_order_release);
  os_unlock(queue->lock);
  if (device_has_queues(queue->device)) sync_with_plugin(queue, position);
  atomic_store_explicit(&queue->syncing_to, NO_SYNC, memory_order_release);
  queue_note_completed(queue, position);
  os_unlock(&queue->sync_lock);
  dependencies_resolve(queue, position);
  anydev_status status = policy == CLEAR_FAILURE
                             ? failures_report_and_clear(&queue->failures, cleared_count, position)
                             : failures_report(&queue->failures, cleared_count);
  if (UNLIKELY(queue->is_timed)) timing_report_finished(queue);
  TRACE_END(began, .name = "sync", .device = queue->device->info.id, .unit = "queue",
            .amount = queue->serial);
  return status == ANYDEV_OK ? device_require(queue->device) : status;
}

static void tidy_up(anydev_device *device) {
  if (atomic_load_explicit(&device->timeline.deferred_count, memory_order_relaxed)) {
    timeline_advance(device);
  }
  pool_tidy(device->pool);
}

anydev_status anydev_queue_sync(anydev_queue *queue) {
  REQUIRE_HANDLE(queue);
  if (UNLIKELY(device_is_detached(queue->device))) return queue_finish(queue, CLEAR_FAILURE);
  stash_empty(&queue->stash);
  anydev_status status = queue_finish(queue, CLEAR_FAILURE);
  tidy_up(queue->device);
  return status;
}

anydev_status anydev_queue_destroy(anydev_queue *queue) {
  if (!queue) return ANYDEV_OK;
  anydev_device *device = queue->device;
  if (queue == atomic_load_explicit(&device->default_queue, memory_order_relaxed)) {
    return fail(ANYDEV_ERROR_INVALID_ARGUMENT, "%s: the default queue cannot be destroyed",
                device->info.id);
  }
  bool had_work = !queue_has_completed(queue, queue_position(queue)) ||
                  failures_are_pending(&queue->failures) || atomic_load(&queue->has_dependencies);
  char *saved = error_save();
  anydev_status status = anydev_queue_sync(queue);
  // The loss of the device is news only if it took some of this queue's work with it.
  if (status == ANYDEV_ERROR_DEVICE_LOST && !had_work) status = ANYDEV_OK;
  bool is_detached = device_is_detached(device);
  error_restore(saved, is_detached ? ANYDEV_OK : status);
  if (is_detached) return ANYDEV_OK; // the timeline keeps the queue
  timeline_remove_queue(&device->timeline, queue);
  // A fence may have been recorded on the queue since the sync.
  saved = error_save();
  if (!queue_has_completed(queue, queue_position(queue))) queue_finish(queue, KEEP_FAILURE);
  error_restore(saved, ANYDEV_OK);
  if (queue->is_timed) timing_forget(queue);
  queue_release(queue);
  return status;
}

anydev_status anydev_device_sync(anydev_device *device) {
  REQUIRE_HANDLE(device);
  if (atomic_load_explicit(&device->state, memory_order_acquire) == DEVICE_CLOSED) return ANYDEV_OK;
  struct failure first = {ANYDEV_OK, NULL};
  for (anydev_queue *queue = NULL; timeline_next_queue(&device->timeline, &queue);) {
    stash_empty(&queue->stash);
    failure_keep(&first, queue_finish(queue, KEEP_FAILURE));
  }
  if (device_is_detached(device)) exit_await_drivers(ANYDEV_FOREVER);
  tidy_up(device);
  anydev_status status = failure_report(&first);
  failure_clear(&first);
  return status == ANYDEV_OK ? device_require(device) : status;
}
