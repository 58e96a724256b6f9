#include "core/queue/outcome.h"

#include <string.h>

#include "core/queue/event.h"

#define INHERITED "it waited for work that failed: "

enum { SYNC_PATIENCE_NS = 2000000000, SYNC_POLL_NS = 20000 };

// NOLINTBEGIN(misc-no-recursion): as deep as a chain of queues that wait for one another

// ---- Inheriting

// However long the chain, it names the two ends.
anydev_status fail_inherited(const anydev_queue *queue, const anydev_event *event,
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
    failures_add(&queue->failures, fail_inherited(queue, event, status), position);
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

// ---- An event's outcome

// A sync that began before the event was recorded may have taken a failure from the plugin, and not
// have stored it yet. Its own work has ended, so it is about to. If it still has not after a long
// time, it reached the plugin late and is waiting for later work, and the event had the failure.
static anydev_status let_sync_store(anydev_event *event, uint64_t deadline) {
  while (atomic_load_explicit(&event->queue->syncing_to, memory_order_acquire) < event->position) {
    uint64_t now = os_now_ns();
    atomic_compare_exchange_strong(&event->outrun_sync_at, &(uint64_t){0}, now);
    uint64_t since = atomic_load(&event->outrun_sync_at);
    if (now > since + SYNC_PATIENCE_NS) break;
    if (now >= deadline) return ANYDEV_ERROR_TIMEOUT;
    if (now > since + SYNC_POLL_NS) os_sleep_ns(SYNC_POLL_NS);
  }
  return ANYDEV_OK;
}

static uint64_t deadline_after(uint64_t timeout_ns) {
  if (timeout_ns == 0 || timeout_ns == ANYDEV_FOREVER) return timeout_ns;
  uint64_t now = os_now_ns();
  return timeout_ns < ANYDEV_FOREVER - now ? now + timeout_ns : ANYDEV_FOREVER;
}

anydev_status event_outcome(anydev_event *event, uint64_t timeout_ns) {
  assert(event->use == FOR_APPLICATION);
  anydev_queue *queue = event->queue;
  if (atomic_load_explicit(&event->has_succeeded, memory_order_acquire)) return ANYDEV_OK;
  uint64_t deadline = deadline_after(timeout_ns);
  anydev_status status =
      event_finish(event, event_is_complete(event) ? ANYDEV_FOREVER : timeout_ns);
  if (status == ANYDEV_ERROR_TIMEOUT || device_is_detached(queue->device)) return status;
  if (status == ANYDEV_OK) TRY(let_sync_store(event, deadline));
  dependencies_resolve(queue, event->position);
  TRY(failures_conclude_watch(&queue->failures, &event->watch, status));
  atomic_store_explicit(&event->has_succeeded, true, memory_order_release);
  return ANYDEV_OK;
}

// NOLINTEND(misc-no-recursion)
