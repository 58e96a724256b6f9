#include "core/queue/sync.h"

#include "core/device/current.h"
#include "core/device/exit_watch.h"
#include "core/memory/pool.h"
#include "core/queue/event.h"
#include "core/queue/mirror.h"
#include "core/queue/outcome.h"
#include "core/queue/recording.h"
#include "core/queue/timing.h"

// ---- Queues and devices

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
  if (device_has_queues(queue->device)) queue_sync_in_plugin(queue, position);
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
  if (timeline_has_deferred(device)) timeline_advance(device);
  pool_tidy(device);
}

static anydev_status sync_and_clear(anydev_queue *queue) {
  if (UNLIKELY(device_is_detached(queue->device))) return queue_finish(queue, CLEAR_FAILURE);
  stash_empty(&queue->stash);
  anydev_status status = queue_finish(queue, CLEAR_FAILURE);
  tidy_up(queue->device);
  return status;
}

anydev_status anydev_queue_sync(anydev_queue *queue) {
  REQUIRE_HANDLE(queue);
  TRY(queue_require_running(queue, __func__));
  return sync_and_clear(queue);
}

anydev_status anydev_queue_destroy(anydev_queue *queue) {
  if (!queue) return ANYDEV_OK;
  anydev_device *device = queue->device;
  if (queue_is_default(queue)) {
    return fail(ANYDEV_ERROR_INVALID_ARGUMENT, "%s: the default queue cannot be destroyed",
                device->info.id);
  }
  TRY(require_no_callback(device, __func__));
  if (!device_is_detached(device)) recording_destroy(atomic_exchange(&queue->recording, NULL));
  bool had_work = !queue_is_idle(queue) || failures_are_pending(&queue->failures) ||
                  atomic_load(&queue->has_dependencies);
  char *saved = error_save();
  anydev_status status = sync_and_clear(queue);
  // The loss of the device is news only if it took some of this queue's work with it.
  if (status == ANYDEV_ERROR_DEVICE_LOST && !had_work) status = ANYDEV_OK;
  bool is_detached = device_is_detached(device);
  error_restore(saved, is_detached ? ANYDEV_OK : status);
  if (is_detached) return ANYDEV_OK; // it stays in the list
  queue_unlist(queue);
  // A fence may have been recorded on the queue since the sync.
  saved = error_save();
  if (!queue_is_idle(queue)) queue_finish(queue, KEEP_FAILURE);
  error_restore(saved, ANYDEV_OK);
  if (queue->is_timed) timing_forget(queue);
  queue_release(queue);
  return status;
}

anydev_status anydev_device_sync(anydev_device *device) {
  REQUIRE_HANDLE(device);
  TRY(require_no_callback(device, __func__));
  if (!device_was_opened(device)) return ANYDEV_OK;
  struct failure first = {ANYDEV_OK, NULL};
  unsigned generation = device_generation(device); // a reset from now on takes work that we await
  for (anydev_queue *queue = NULL; queues_next(device, &queue);) {
    stash_empty(&queue->stash);
    if (queue_is_outdated(queue) && device_generation(device) == generation) continue;
    failure_keep(&first, queue_finish(queue, KEEP_FAILURE));
  }
  if (device_is_detached(device)) exit_await_drivers(ANYDEV_FOREVER);
  tidy_up(device);
  anydev_status status = failure_report(&first);
  failure_clear(&first);
  return status == ANYDEV_OK ? device_require(device) : status;
}

// ---- Events

anydev_status anydev_event_wait(anydev_event *event, uint64_t timeout_ns) {
  REQUIRE_HANDLE(event);
  anydev_queue *queue = event->queue;
  TRY(require_no_callback(queue->device, __func__));
  if (UNLIKELY(device_is_detached(queue->device))) return queue_finish(queue, KEEP_FAILURE);
  uint64_t began = timeout_ns ? trace_begin() : 0; // polls would flood a trace
  anydev_status status = event_outcome(event, timeout_ns);
  if (queue->is_timed && status != ANYDEV_ERROR_TIMEOUT) timing_report_finished(queue);
  TRACE_END(began, .name = "wait", .device = queue->device->info.id);
  if (status == ANYDEV_ERROR_TIMEOUT) {
    return fail(status, "%s: the event's work is still running", queue->device->info.id);
  }
  return status == ANYDEV_OK ? device_require(queue->device) : status;
}

anydev_status anydev_event_elapsed(anydev_event *start, anydev_event *end, uint64_t *nanoseconds) {
  REQUIRE_HANDLE(start);
  REQUIRE_HANDLE(end);
  if (!nanoseconds) return fail_null("nanoseconds");
  *nanoseconds = 0;
  const char *id = start->queue->device->info.id;
  if (start->queue->device != end->queue->device) {
    return fail(ANYDEV_ERROR_INVALID_ARGUMENT, "%s: the other event is on %s, with another clock",
                id, end->queue->device->info.id);
  }
  if (!(start->queue->flags & end->queue->flags & ANYDEV_QUEUE_PROFILING)) {
    return fail(ANYDEV_ERROR_INVALID_ARGUMENT,
                "%s: elapsed time needs queues created with ANYDEV_QUEUE_PROFILING", id);
  }
  TRY(anydev_event_wait(start, ANYDEV_FOREVER));
  TRY(anydev_event_wait(end, ANYDEV_FOREVER));
  int64_t elapsed = 0;
  TRY(event_elapsed(start, end, &elapsed));
  if (start->queue == end->queue ? end->position < start->position : elapsed < 0) {
    return fail(ANYDEV_ERROR_INVALID_ARGUMENT, "%s: the end event came before the start event", id);
  }
  *nanoseconds = elapsed > 0 ? (uint64_t)elapsed : 0;
  return ANYDEV_OK;
}
