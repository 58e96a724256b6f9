// How the work before an event went, which includes all that its queue had waited for.
//
// A driver orders work but passes no failure on. So a queue notes each event that it waits for, and
// whoever sees it get past the wait asks the event how its work went.
#pragma once

#include "core/memory/timeline.h"

// Keeps an event alive while a queue may be waiting for it.
struct dependency {
  struct deferred deferred;
  anydev_queue *queue; // holds a reference
  anydev_event *event; // likewise
  uint64_t position;   // of the wait
  struct list link;    // in the queue's dependencies, while the event's outcome is not known
};

// Waits for an event of the application's, and returns the failure that it has for life: that of
// its queue, or of anything that the queue had waited for. TIMEOUT sets no message.
anydev_status event_outcome(anydev_event *event, uint64_t timeout_ns);

// The queue's work up to `position` has finished. Gives it the failures of the events that it has
// waited for until there, and keeps the last error. The caller holds no lock of a queue's.
void dependencies_resolve(anydev_queue *queue, uint64_t position);

// Rewrites the last error, which is the event's, for a queue that waited for it.
anydev_status fail_inherited(const anydev_queue *queue, const anydev_event *event,
                             anydev_status status);
