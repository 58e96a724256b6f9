// A queue's waits for events: ordering its work after them, and inheriting their failures.
//
// A driver orders the work but passes no failure on. So the queue notes each event, and whoever
// sees it get past the wait asks the event how its work went.
#ifndef ANYDEV_CORE_QUEUE_DEPENDENCY_H
#define ANYDEV_CORE_QUEUE_DEPENDENCY_H

#include "core/queue/queue.h"

// Orders the queue's later work after the event, whose failure stays its own. That suits an order
// that the application did not ask for.
anydev_status dependency_order_only(anydev_queue *queue, anydev_event *event);

// The queue's work up to `position` has finished. Gives it the failures of the events that it has
// waited for until there, and keeps the last error. The caller holds no lock of a queue's.
void dependencies_resolve(anydev_queue *queue, uint64_t position);

#endif
