#include "queue/event.h"

#include <stdlib.h>

#include "memory/mirror.h"
#include "process/exit.h"
#include "queue/timing.h"

// A timed wait polls: eagerly at first, then sleeping for a fraction of the time waited so far.
enum { EAGER_NS = 20000, SLEEP_FRACTION = 8, MAX_SLEEP_NS = 1000000 };

// ---- Recording and releasing

static anydev_status record_locked(anydev_queue *queue, bool writes_back, anydev_event **event) {
  anydev_device *device = queue->device;
  anydev_event *created = calloc(1, sizeof *created);
  if (!created) return fail_no_memory();
  if (writes_back) mirror_write_back(queue);
  if (device_has_queues(device)) {
    anydev_status status = CALL_SLOT(device, event_record, queue->native, &created->native);
    if (status != ANYDEV_OK) {
      free(created);
      return device_fail(device, status);
    }
  } else {
    created->host_time_ns = os_now_ns();
  }
  created->queue = queue_retain(queue);
  created->position = queue_count_command(queue);
  created->is_timestamp = !writes_back;
  atomic_init(&created->references, 1);
  *event = created;
  return ANYDEV_OK;
}

anydev_status event_record(anydev_queue *queue, anydev_event **event) {
  TRY(device_require(queue->device));
  os_lock(queue->lock);
  anydev_status status = record_locked(queue, true, event);
  timeline_bump(&queue->device->timeline);
  os_unlock(queue->lock);
  return status;
}

anydev_event *event_try_record_mark(anydev_queue *queue) {
  anydev_event *event = NULL;
  if (device_require(queue->device) != ANYDEV_OK || !os_try_lock(queue->lock)) return NULL;
  record_locked(queue, true, &event);
  os_unlock(queue->lock);
  return event;
}

anydev_status event_record_timestamp(anydev_queue *queue, anydev_event **event) {
  return record_locked(queue, false, event);
}

anydev_event *event_retain(anydev_event *event) {
  atomic_fetch_add_explicit(&event->references, 1, memory_order_relaxed);
  return event;
}

static void destroy(struct deferred *deferred) {
  anydev_event *event = CONTAINER_OF(deferred, anydev_event, deferred);
  anydev_device *device = event->queue->device;
  if (device_has_queues(device)) CALL_VOID_SLOT(device, event_destroy, event->native);
  queue_release(event->queue);
  free(event);
}

void event_release(anydev_event *event) {
  if (atomic_fetch_sub_explicit(&event->references, 1, memory_order_acq_rel) != 1) return;
  if (event_is_complete(event) && !device_is_detached(event->queue->device)) {
    destroy(&event->deferred);
  } else {
    timeline_defer(event->queue->device, &event->deferred, destroy);
  }
}

anydev_status anydev_event_record(anydev_queue *queue, anydev_event **event) {
  if (!event) return fail_null("event");
  *event = NULL;
  REQUIRE_HANDLE(queue);
  return event_record(queue, event);
}

anydev_status anydev_event_destroy(anydev_event *event) {
  if (event) event_release(event);
  return ANYDEV_OK;
}

// ---- Waiting on the host

static anydev_status wait_in_plugin(const anydev_event *event, uint64_t timeout_ns) {
  anydev_device *device = event->queue->device;
  uint64_t started = timeout_ns ? os_now_ns() : 0;
  for (uint64_t waited = 0;;) {
    uint64_t left = timeout_ns == ANYDEV_FOREVER ? timeout_ns : timeout_ns - waited;
    anydev_status status = CALL_SLOT(device, event_wait, event->native, left);
    // The work of a detached device has ended, as far as it ever will, once exit has waited for it.
    if (status == ANYDEV_ERROR_SHUTDOWN && !exit_await_drivers(left)) status = ANYDEV_ERROR_TIMEOUT;
    if (status != ANYDEV_ERROR_TIMEOUT || left == 0) return status;
    waited = os_now_ns() - started;
    if (waited >= timeout_ns) return status;
    uint64_t pause = waited / SLEEP_FRACTION;
    if (pause > MAX_SLEEP_NS) pause = MAX_SLEEP_NS;
    if (pause > timeout_ns - waited) pause = timeout_ns - waited;
    if (waited > EAGER_NS) os_sleep_ns(pause);
  }
}

anydev_status event_finish(anydev_event *event, uint64_t timeout_ns) {
  anydev_device *device = event->queue->device;
  anydev_status status = device_has_queues(device) ? wait_in_plugin(event, timeout_ns) : ANYDEV_OK;
  if (status == ANYDEV_ERROR_TIMEOUT) {
    error_forget_from_plugin();
    return status;
  }
  if (!event->is_timestamp) queue_note_completed(event->queue, event->position);
  return device_result(device, status);
}

bool event_poll(anydev_event *event) {
  return event_is_complete(event) || event_finish(event, 0) != ANYDEV_ERROR_TIMEOUT;
}

anydev_status anydev_event_wait(anydev_event *event, uint64_t timeout_ns) {
  REQUIRE_HANDLE(event);
  anydev_queue *queue = event->queue;
  if (UNLIKELY(device_is_detached(queue->device))) return queue_finish(queue, KEEP_FAILURE);
  if (atomic_load_explicit(&queue->cleared, memory_order_acquire) < event->position) {
    uint64_t began = timeout_ns ? trace_begin() : 0; // polls would flood a trace
    anydev_status status = event_finish(event, timeout_ns);
    if (queue->is_timed && status != ANYDEV_ERROR_TIMEOUT) timing_report_finished(queue);
    TRACE_END(began, .name = "wait", .device = queue->device->info.id);
    if (status == ANYDEV_ERROR_TIMEOUT) {
      return fail(status, "%s: the event's work is still running", queue->device->info.id);
    }
    // The stored failure comes first, since a sync took it from the plugin before this one.
    TRY(queue_failure_by(queue, event->position));
    TRY(status);
  }
  return device_require(queue->device);
}

// ---- Waiting on a queue

// Keeps an event alive while a queue may be waiting for it.
struct hold {
  struct deferred deferred;
  anydev_event *event;
};

static void release_hold(struct deferred *deferred) {
  struct hold *hold = CONTAINER_OF(deferred, struct hold, deferred);
  event_release(hold->event);
  free(hold);
}

static anydev_status submit_wait(anydev_event *event, anydev_queue *queue) {
  struct command command = {.verb = NULL};
  TRY(queue_begin(queue, &command));
  anydev_status status = CALL_SLOT(queue->device, queue_wait_event, queue->native, event->native);
  return queue_end(queue, &command, device_result(queue->device, status));
}

static anydev_status wait_in_queue(anydev_event *event, anydev_queue *queue) {
  if (!device_has_queues(queue->device) || !device_reaches(queue->device, event->queue->device)) {
    return ANYDEV_ERROR_UNSUPPORTED;
  }
  struct hold *hold = malloc(sizeof *hold);
  if (!hold) return fail_no_memory();
  hold->event = event_retain(event);
  anydev_status status = submit_wait(event, queue);
  timeline_defer(queue->device, &hold->deferred, release_hold);
  return status;
}

anydev_status event_order_before(anydev_event *event, anydev_queue *queue) {
  if (event->queue == queue || event_is_complete(event)) return ANYDEV_OK;
  char *saved = error_save();
  anydev_status status = wait_in_queue(event, queue);
  if (status == ANYDEV_ERROR_UNSUPPORTED) {
    // A failure in the event's work stays with its own queue, as it does in the other branch.
    uint64_t began = trace_begin();
    event_finish(event, ANYDEV_FOREVER);
    TRACE_END(began, .name = "wait", .device = event->queue->device->info.id);
    status = ANYDEV_OK;
  }
  return error_restore(saved, status);
}

anydev_status anydev_queue_wait_event(anydev_queue *queue, anydev_event *event) {
  REQUIRE_HANDLE(queue);
  REQUIRE_HANDLE(event);
  TRY(device_require(queue->device));
  TRY(event_order_before(event, queue));
  return device_require(event->queue->device);
}

// ---- Time

anydev_status event_elapsed(const anydev_event *start, const anydev_event *end,
                            int64_t *nanoseconds) {
  anydev_device *device = start->queue->device;
  if (!device_has_queues(device)) {
    *nanoseconds = (int64_t)(end->host_time_ns - start->host_time_ns);
    return ANYDEV_OK;
  }
  return device_result(device,
                       CALL_SLOT(device, event_elapsed, start->native, end->native, nanoseconds));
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
