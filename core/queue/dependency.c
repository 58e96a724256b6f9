#include "core/queue/dependency.h"

#include <stdlib.h>
#include <string.h>

#include "base/list.h"
#include "base/macros.h"
#include "base/os/lock.h"
#include "core/common/error.h"
#include "core/discovery/device.h"
#include "core/queue/event.h"
#include "core/queue/failures.h"
#include "core/queue/queue.h"
#include "core/queue/timeline.h"
#include "core/trace/trace.h"

#define INHERITED "it waited for work that failed: "

// Keeps an event alive while a queue may be waiting for it.
struct dependency {
  struct deferred deferred;
  anydev_queue *queue; // holds a reference
  anydev_event *event; // likewise
  uint64_t position;   // of the wait
  struct list link;    // in the queue's dependencies, while the event's outcome is not known
};

// ---- Inheriting

// Rewrites the last error, which is the event's. However long the chain, it names the two ends.
static anydev_status as_inherited(const anydev_queue *queue, const anydev_event *event,
                                  anydev_status status) {
  const char *link = strstr(anydev_last_error(), INHERITED);
  const char *cause = link ? link + strlen(INHERITED) : anydev_last_error();
  // These would say that the queue's own device can no longer be used.
  bool is_about_device = status == ANYDEV_ERROR_DEVICE_LOST || status == ANYDEV_ERROR_FORKED ||
                         status == ANYDEV_ERROR_SHUTDOWN;
  if (is_about_device && event->queue->device != queue->device) status = ANYDEV_ERROR_BACKEND;
  return fail(status, "%s: " INHERITED "%s", queue->device->info.id, cause);
}

static struct dependency *first_by(const anydev_queue *queue, uint64_t position) {
  if (list_is_empty(&queue->dependencies)) return NULL;
  struct dependency *first = CONTAINER_OF(queue->dependencies.next, struct dependency, link);
  return first->position <= position ? first : NULL;
}

// Several threads may ask the event at once. The dependency stays listed meanwhile, so that none of
// them can miss the answer, and the first to have it stores it.
static bool resolve_first(anydev_queue *queue, uint64_t position) {
  os_lock(&queue->dependency_lock);
  struct dependency *first = first_by(queue, position);
  anydev_event *event = first ? event_retain(first->event) : NULL;
  if (first) position = first->position;
  os_unlock(&queue->dependency_lock);
  if (!event) return false;

  // A queue of a lost device gets past a wait without the event having finished.
  bool is_lost = atomic_load_explicit(&queue->device->state, memory_order_relaxed) != DEVICE_OPEN;
  anydev_status status = event_outcome(event, is_lost ? 0 : ANYDEV_FOREVER);
  os_lock(&queue->dependency_lock);
  first = first_by(queue, position);
  if (first && status != ANYDEV_OK && status != ANYDEV_ERROR_TIMEOUT) {
    failures_add(&queue->failures, as_inherited(queue, event, status), position);
  }
  if (first) list_remove(&first->link);
  atomic_store(&queue->has_dependencies, !list_is_empty(&queue->dependencies));
  os_unlock(&queue->dependency_lock);
  event_release(event);
  return true;
}

// Oldest first, so that the recursion through other queues enters each of them only once.
void dependencies_resolve(anydev_queue *queue, uint64_t position) {
  if (LIKELY(!atomic_load(&queue->has_dependencies))) return;
  char *saved = error_save();
  while (resolve_first(queue, position)) {
  }
  error_restore(saved, ANYDEV_OK);
}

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
  struct command command = {.verb = NULL};
  TRY(queue_begin(queue, &command));
  anydev_status status =
      CALL_SLOT(queue->device, queue_wait_event, queue->native, dependency->event->native);
  if (status == ANYDEV_OK && inherits) {
    os_lock(&queue->dependency_lock);
    dependency->position = queue_position(queue) + 1;
    list_append(&queue->dependencies, &dependency->link);
    atomic_store(&queue->has_dependencies, true);
    os_unlock(&queue->dependency_lock);
  }
  return queue_end(queue, &command, device_result(queue->device, status));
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
  struct command command = {.verb = NULL};
  TRY(queue_begin(queue, &command));
  failures_add(&queue->failures, as_inherited(queue, event, outcome), queue_position(queue) + 1);
  return queue_end(queue, &command, ANYDEV_OK);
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
