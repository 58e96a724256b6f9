#include "core/memory/timeline.h"

#include "core/common/error.h"
#include "core/common/locks.h"

// How many releases may pile up between two looks at the device.
enum { DEFERRED_BATCH = 32 };

struct timeline timelines[MAX_DEVICES];

void timeline_init(const anydev_device *device, const struct timeline_ops *ops) {
  struct timeline *timeline = timeline_of(device);
  timeline->ops = ops;
  os_mutex_init(&timeline->lock, RANK_TIMELINE);
  list_init(&timeline->deferred);
  list_init(&timeline->stashes);
}

static void release_due(const anydev_device *device) {
  struct timeline *timeline = timeline_of(device);
  uint64_t settled = timeline_settled(timeline);
  struct list due;
  list_init(&due);
  os_lock(&timeline->lock);
  while (!list_is_empty(&timeline->deferred) &&
         CONTAINER_OF(timeline->deferred.next, struct deferred, link)->epoch <= settled) {
    list_append(&due, list_pop(&timeline->deferred));
    atomic_fetch_sub_explicit(&timeline->deferred_count, 1, memory_order_relaxed);
  }
  os_unlock(&timeline->lock);
  for (struct list *node; (node = list_pop(&due));) {
    struct deferred *deferred = CONTAINER_OF(node, struct deferred, link);
    deferred->release(deferred);
  }
}

void timeline_advance(anydev_device *device) {
  if (device_is_detached(device)) return;
  char *saved = error_save();
  timeline_of(device)->ops->poll(device);
  if (timeline_has_deferred(device)) release_due(device);
  error_restore(saved, ANYDEV_OK);
}

void timeline_drain(anydev_device *device) {
  char *saved = error_save();
  timeline_of(device)->ops->wait(device);
  error_restore(saved, ANYDEV_OK);
  timeline_advance(device);
}

// Takes no lock. The object stays reachable, so that a leak checker does not blame the application.
static void abandon(struct deferred *deferred) {
  static _Atomic(struct list *) abandoned; // never read, so it orders nothing
  deferred->link.next = atomic_exchange_explicit(&abandoned, &deferred->link, memory_order_relaxed);
}

void timeline_defer(anydev_device *device, struct deferred *deferred,
                    void (*release)(struct deferred *)) {
  struct timeline *timeline = timeline_of(device);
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
