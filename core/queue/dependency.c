#include "core/queue/dependency.h"

#include <stdlib.h>

#include "core/device/current.h"
#include "core/queue/event.h"
#include "core/queue/outcome.h"
#include "core/queue/submit.h"

static const struct command wait_command = {.verb = NULL};

// ---- Waiting in the queue

static void release(struct deferred *deferred) {
  struct dependency *dependency = CONTAINER_OF(deferred, struct dependency, deferred);
  dependencies_resolve(dependency->queue, dependency->position);
  event_release(dependency->event);
  queue_release(dependency->queue);
  free(dependency);
}

static anydev_status submit_wait(struct dependency *dependency, bool inherits) {
  anydev_queue *queue = dependency->queue;
  TRY(queue_begin(queue, &wait_command));
  anydev_status status =
      CALL_SLOT(queue->device, queue_wait_event, queue->native, dependency->event->native);
  if (queue_awaits_call(dependency->event->queue)) queue_note_call(queue);
  if (status == ANYDEV_OK && inherits) {
    os_lock(&queue->dependency_lock);
    dependency->position = queue_position(queue) + 1;
    list_append(&queue->dependencies, &dependency->link);
    atomic_store(&queue->has_dependencies, true);
    os_unlock(&queue->dependency_lock);
  }
  return queue_end(queue, device_result(queue->device, status));
}

// UNSUPPORTED if the host must do the waiting, or there is none to do.
static anydev_status wait_in_queue(anydev_queue *queue, anydev_event *event, bool inherits) {
  if (event->queue == queue || event_is_complete(event) || !device_has_queues(queue->device) ||
      !device_reaches(queue->device, event->queue->device)) {
    return ANYDEV_ERROR_UNSUPPORTED;
  }
  struct dependency *dependency = malloc(sizeof *dependency);
  if (!dependency) return fail_no_memory();
  *dependency = (struct dependency){.queue = queue_retain(queue), .event = event_retain(event)};
  anydev_status status = submit_wait(dependency, inherits);
  timeline_defer(queue->device, &dependency->deferred, release);
  return status;
}

// ---- Waiting on the host

static anydev_status wait_on_host(anydev_event *event,
                                  anydev_status (*wait)(anydev_event *event, uint64_t timeout_ns)) {
  uint64_t began = event_is_complete(event) ? 0 : trace_begin();
  anydev_status status = wait(event, ANYDEV_FOREVER);
  TRACE_END(began, .name = "wait", .device = event->queue->device->info.id);
  return status;
}

// The failure takes a position of its own, which puts it after the events recorded so far.
static anydev_status inherit_on_host(anydev_queue *queue, anydev_event *event) {
  anydev_status outcome = wait_on_host(event, event_outcome);
  // An event of a detached device has no outcome, and the caller is told so.
  if (outcome == ANYDEV_OK || device_is_detached(event->queue->device)) return ANYDEV_OK;
  TRY(queue_begin(queue, &wait_command));
  failures_add(&queue->failures, fail_inherited(queue, event, outcome), queue_position(queue) + 1);
  return queue_end(queue, ANYDEV_OK);
}

// ---- Either

anydev_status dependency_order_only(anydev_queue *queue, anydev_event *event) {
  if (event->queue == queue || event_is_complete(event)) return ANYDEV_OK;
  char *saved = error_save();
  anydev_status status = wait_in_queue(queue, event, false);
  if (status == ANYDEV_ERROR_UNSUPPORTED) {
    wait_on_host(event, event_finish);
    status = ANYDEV_OK;
  }
  return error_restore(saved, status);
}

anydev_status anydev_queue_wait_event(anydev_queue *queue, anydev_event *event) {
  REQUIRE_HANDLE(queue);
  REQUIRE_HANDLE(event);
  TRY(queue_require_running(queue, __func__));
  TRY(device_require(queue->device));
  // The queue then has whatever failure the event has.
  if (event->queue == queue && failures_watch_is_current(&queue->failures, &event->watch)) {
    return ANYDEV_OK;
  }
  char *saved = error_save();
  anydev_status status = wait_in_queue(queue, event, true);
  if (status == ANYDEV_ERROR_UNSUPPORTED) status = inherit_on_host(queue, event);
  TRY(error_restore(saved, status));
  return device_require(event->queue->device);
}
