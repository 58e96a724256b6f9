// Keeps a device's destroyed events for reuse. The core records one for most frees and waits, and
// drivers are slow to create them. Events with and without timing are of different kinds.
#pragma once

#include "plugins/common/locks.h"

// The first member of an event.
struct recyclable {
  struct recyclable *next;
  bool has_timing;
};

struct recycler {
  os_mutex lock; // of RANK_LEAF
  struct recyclable *spare[2];
};

// NULL if there is none.
static inline void *recycler_take(struct recycler *recycler, bool has_timing) {
  os_lock(&recycler->lock);
  struct recyclable *event = recycler->spare[has_timing];
  if (event) recycler->spare[has_timing] = event->next;
  os_unlock(&recycler->lock);
  return event;
}

static inline void recycler_put(struct recycler *recycler, struct recyclable *event) {
  os_lock(&recycler->lock);
  assert(event != recycler->spare[event->has_timing]);
  event->next = recycler->spare[event->has_timing];
  recycler->spare[event->has_timing] = event;
  os_unlock(&recycler->lock);
}
