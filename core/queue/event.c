#include "core/queue/event.h"

#include <stdlib.h>

#include "core/device/current.h"
#include "core/device/exit_watch.h"
#include "core/queue/mirror.h"

// A timed wait polls: eagerly at first, then sleeping for a fraction of the time waited so far.
enum { EAGER_NS = 20000, SLEEP_FRACTION = 8, MAX_SLEEP_NS = 1000000 };

// ---- Recording and releasing

static anydev_status record_locked(anydev_queue *queue, enum event_use use, anydev_event **event) {
  anydev_device *device = queue->device;
  anydev_event *created = malloc(sizeof *created); // glibc's calloc skips the thread's cache
  if (!created) return fail_no_memory();
  *created = (anydev_event){.use = use, .references = 1};
  if (use != FOR_TIMING) mirror_write_back(queue);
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
  if (use == FOR_APPLICATION) {
    failures_begin_watch(&queue->failures, &created->watch, created->position);
  }
  *event = created;
  return ANYDEV_OK;
}

static anydev_status record(anydev_queue *queue, enum event_use use, anydev_event **event) {
  TRY(queue_lock_for_work(queue));
  anydev_status status = record_locked(queue, use, event);
  timeline_bump(queue->device);
  os_unlock(queue->lock);
  return status;
}

anydev_status event_record(anydev_queue *queue, anydev_event **event) {
  return record(queue, FOR_ORDER, event);
}

anydev_event *event_try_record_mark(anydev_queue *queue) {
  anydev_event *event = NULL;
  if (device_require(queue->device) != ANYDEV_OK || !os_try_lock(queue->lock)) return NULL;
  record_locked(queue, FOR_ORDER, &event);
  os_unlock(queue->lock);
  return event;
}

anydev_status event_record_timestamp(anydev_queue *queue, anydev_event **event) {
  return record_locked(queue, FOR_TIMING, event);
}

anydev_event *event_retain(anydev_event *event) {
  atomic_fetch_add_explicit(&event->references, 1, memory_order_relaxed);
  return event;
}

static void destroy(struct deferred *deferred) {
  anydev_event *event = CONTAINER_OF(deferred, anydev_event, deferred);
  anydev_device *device = event->queue->device;
  if (device_has_queues(device)) CALL_VOID_SLOT(device, event_destroy, event->native);
  if (event->use == FOR_APPLICATION) failures_end_watch(&event->queue->failures, &event->watch);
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
  TRY(queue_require_running(queue, __func__));
  return record(queue, FOR_APPLICATION, event);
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
  if (event->use == FOR_TIMING) return device_result(device, status);
  queue_note_completed(event->queue, event->position);
  if (status == ANYDEV_OK) {
    atomic_store_explicit(&event->queue->succeeded, event->position, memory_order_release);
  }
  return device_result(device, status);
}

bool event_poll(anydev_event *event) {
  return event_is_complete(event) || event_finish(event, 0) != ANYDEV_ERROR_TIMEOUT;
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
