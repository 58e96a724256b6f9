// A position in a queue that can be waited for.
#pragma once

#include "core/queue/queue.h"

enum event_use { FOR_APPLICATION, FOR_ORDER, FOR_TIMING };

struct anydev_event {
  anydev_queue *queue; // holds a reference
  uint64_t position;
  anydev_plugin_event *native; // NULL on a backend without queues, whose events are born finished
  uint64_t host_time_ns;       // for such an event
  enum event_use use;
  atomic_uint references;

  // Only for the application's.
  struct failure_watch watch;
  atomic_bool has_succeeded;       // releases the work's results to those who then need not wait
  _Atomic uint64_t outrun_sync_at; // when it was first seen to end before a sync that began earlier

  struct deferred deferred; // once the last reference is gone
  struct list mark_link;    // if it is a mark of a device's fence, under that device's list lock
  uint64_t mark_epoch;
};

// Records an event for the core to order work by, after writing back the queue's emulated memory.
anydev_status event_record(anydev_queue *queue, anydev_event **event);

// The same for a mark, which must not block and is not itself work. NULL if it cannot be done now.
anydev_event *event_try_record_mark(anydev_queue *queue);

// Records an event only to read its time, under the queue's lock. Nothing is written back, so
// nothing may be concluded from its end.
anydev_status event_record_timestamp(anydev_queue *queue, anydev_event **event);

anydev_event *event_retain(anydev_event *event);
void event_release(anydev_event *event);

static inline bool event_is_complete(const anydev_event *event) {
  return queue_has_completed(event->queue, event->position);
}

// Waits, and returns the plugin's result. TIMEOUT sets no message.
anydev_status event_finish(anydev_event *event, uint64_t timeout_ns);

// Whether the event has finished, well or badly. May change the last error.
bool event_poll(anydev_event *event);

// Both events have finished.
anydev_status event_elapsed(const anydev_event *start, const anydev_event *end,
                            int64_t *nanoseconds);
