#include "core/queue/timeline.h"

#include "base/list.h"
#include "base/macros.h"
#include "base/os/lock.h"
#include "core/common/error.h"
#include "core/discovery/device.h"
#include "core/queue/event.h"
#include "core/queue/queue.h"

#include "core/common/locks.h"

// How many releases may pile up between two looks at the device.
enum { DEFERRED_BATCH = 32 };

void timeline_init(struct timeline *timeline) {
  os_mutex_init(&timeline->lock, RANK_TODO);
  list_init(&timeline->queues);
  list_init(&timeline->marks);
  list_init(&timeline->deferred);
}

void timeline_add_queue(struct timeline *timeline, anydev_queue *queue) {
  os_lock(&timeline->lock);
  queue->serial = ++timeline->queues_created;
  list_append(&timeline->queues, &queue->link);
  os_unlock(&timeline->lock);
}

void timeline_remove_queue(struct timeline *timeline, anydev_queue *queue) {
  os_lock(&timeline->lock);
  list_remove(&queue->link);
  os_unlock(&timeline->lock);
}

bool timeline_next_queue(struct timeline *timeline, anydev_queue **queue) {
  anydev_queue *current = *queue;
  if (!current && device_is_detached(CONTAINER_OF(timeline, anydev_device, timeline))) return false;
  *queue = NULL;
  os_lock(&timeline->lock);
  // The current queue may have left the list, and then only its serial says where it was.
  bool is_listed = current && !list_is_empty(&current->link);
  struct list *node = is_listed ? current->link.next : timeline->queues.next;
  for (; !*queue && node != &timeline->queues; node = node->next) {
    anydev_queue *next = CONTAINER_OF(node, anydev_queue, link);
    if (!current || next->serial > current->serial) *queue = queue_retain(next);
  }
  os_unlock(&timeline->lock);
  if (current) queue_release(current);
  return *queue != NULL;
}

// ---- Marks and fences, under the lock. `done` collects marks to release once it is dropped.

static anydev_event *mark_of(struct list *node) {
  return CONTAINER_OF(node, anydev_event, mark_link);
}

static void add_mark(struct timeline *timeline, anydev_event *event, uint64_t epoch) {
  event->mark_epoch = epoch;
  list_append(&timeline->marks, &event->mark_link);
}

static void settle(struct timeline *timeline, uint64_t epoch) {
  if (epoch > timeline->fence_epoch) timeline->fence_epoch = epoch;
  if (epoch <= timeline_settled(timeline)) return;
  atomic_store_explicit(&timeline->settled, epoch, memory_order_release);
}

// Returns whether the fence has been passed.
static bool poll_fence(struct timeline *timeline, struct list *done) {
  for (struct list *node = timeline->marks.next, *next; node != &timeline->marks; node = next) {
    next = node->next;
    if (mark_of(node)->mark_epoch > timeline->fence_epoch) continue;
    if (!event_poll(mark_of(node))) return false;
    list_remove(node);
    list_append(done, node);
  }
  settle(timeline, timeline->fence_epoch);
  return true;
}

static bool place_fence(struct timeline *timeline) {
  uint64_t epoch = timeline_epoch(timeline);
  if (epoch == timeline->fence_epoch) return false;
  LIST_FOR_EACH (node, &timeline->queues) {
    anydev_queue *queue = CONTAINER_OF(node, anydev_queue, link);
    if (queue_has_completed(queue, queue_position(queue))) continue;
    // A queue that is being submitted to may be blocked in its driver. The next look tries again.
    anydev_event *event = event_try_record_mark(queue);
    if (!event) return false;
    add_mark(timeline, event, epoch);
  }
  timeline->fence_epoch = epoch;
  return true;
}

static void take_due(struct timeline *timeline, struct list *due) {
  uint64_t settled = timeline_settled(timeline);
  while (!list_is_empty(&timeline->deferred) &&
         CONTAINER_OF(timeline->deferred.next, struct deferred, link)->epoch <= settled) {
    list_append(due, list_pop(&timeline->deferred));
    atomic_fetch_sub_explicit(&timeline->deferred_count, 1, memory_order_relaxed);
  }
}

void timeline_advance(anydev_device *device) {
  if (device_is_detached(device)) return;
  struct timeline *timeline = &device->timeline;
  struct list done;
  struct list due;
  list_init(&done);
  list_init(&due);
  char *saved = error_save();
  os_lock(&timeline->lock);
  if (poll_fence(timeline, &done) && place_fence(timeline)) poll_fence(timeline, &done);
  take_due(timeline, &due);
  os_unlock(&timeline->lock);

  for (struct list *node; (node = list_pop(&done));) {
    event_release(mark_of(node));
  }
  for (struct list *node; (node = list_pop(&due));) {
    struct deferred *deferred = CONTAINER_OF(node, struct deferred, link);
    deferred->release(deferred);
  }
  error_restore(saved, ANYDEV_OK);
}

// Returns a reference to an unfinished mark that holds `epoch` back, or NULL.
static anydev_event *find_blocking_mark(struct timeline *timeline, uint64_t epoch) {
  anydev_event *found = NULL;
  os_lock(&timeline->lock);
  // From the back, since waiting for a queue's last mark also finishes its earlier ones.
  for (struct list *node = timeline->marks.previous; !found && node != &timeline->marks;
       node = node->previous) {
    anydev_event *mark = mark_of(node);
    if (mark->mark_epoch <= epoch && !event_is_complete(mark)) found = event_retain(mark);
  }
  if (!found) settle(timeline, epoch);
  os_unlock(&timeline->lock);
  return found;
}

void timeline_drain(anydev_device *device) {
  struct timeline *timeline = &device->timeline;
  uint64_t epoch = timeline_epoch(timeline);
  char *saved = error_save();
  for (anydev_queue *queue = NULL; timeline_next_queue(timeline, &queue);) {
    queue_finish(queue, KEEP_FAILURE);
  }
  for (anydev_event *mark; (mark = find_blocking_mark(timeline, epoch));) {
    event_finish(mark, ANYDEV_FOREVER);
    event_release(mark);
  }
  error_restore(saved, ANYDEV_OK);
  timeline_advance(device);
}

void timeline_add_guest(anydev_device *device, anydev_queue *guest) {
  char *saved = error_save();
  anydev_event *event;
  if (event_record(guest, &event) == ANYDEV_OK) {
    os_lock(&device->timeline.lock);
    uint64_t epoch = timeline_bump(&device->timeline);
    add_mark(&device->timeline, event, epoch);
    os_unlock(&device->timeline.lock);
    timeline_advance(device);
  } else {
    queue_finish(guest, KEEP_FAILURE);
  }
  error_restore(saved, ANYDEV_OK);
}

// Takes no lock. The object stays reachable, so that a leak checker does not blame the application.
static void abandon(struct deferred *deferred) {
  static _Atomic(struct list *) abandoned; // never read, so it orders nothing
  deferred->link.next = atomic_exchange_explicit(&abandoned, &deferred->link, memory_order_relaxed);
}

void timeline_defer(anydev_device *device, struct deferred *deferred,
                    void (*release)(struct deferred *)) {
  struct timeline *timeline = &device->timeline;
  if (UNLIKELY(device_is_detached(device))) {
    abandon(deferred);
    return;
  }
  if (timeline_epoch(timeline) <= timeline_settled(timeline)) {
    release(deferred);
    return;
  }
  os_lock(&timeline->lock);
  deferred->epoch = timeline_epoch(timeline);
  deferred->release = release;
  list_append(&timeline->deferred, &deferred->link);
  unsigned count = atomic_fetch_add_explicit(&timeline->deferred_count, 1, memory_order_relaxed);
  os_unlock(&timeline->lock);
  if (count % DEFERRED_BATCH == DEFERRED_BATCH - 1) timeline_advance(device);
}
