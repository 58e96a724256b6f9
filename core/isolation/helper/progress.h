// Telling the application how many of a queue's commands have finished.
//
// A driverless plugin can say so after each at next to no cost, and one without queues is waited
// for anyway. With a driver it takes an event for each, so that is done only if there is a
// deadline.
#pragma once

#include "base/os/lock.h"
#include "base/os/thread.h"
#include "core/isolation/helper/worker.h"

struct progress {
  uint16_t id;
  anydev_plugin_queue *native;
  uint64_t count; // of commands
  os_thread thread;
  bool has_thread;

  os_mutex lock; // guards the rest
  os_condition has_changed;
  struct mark *first, **end;
  bool is_closing;
};

bool progress_is_exact(void);

void progress_init(struct progress *progress, uint16_t id, anydev_plugin_queue *native);
void progress_close(struct progress *progress);

// Call it once the command that was counted last has been submitted. It keeps the last error.
void progress_follow_command(struct progress *progress);

// A command's queue and number as the context of a call, which a driver may never make or free.
static inline void *place_of_last(const struct progress *progress) {
  return (void *)(uintptr_t)(progress->count * MAX_QUEUES + progress->id); // NOLINT(*-int-to-ptr)
}

static inline struct shared_queue *place_queue(const void *place) {
  return &worker.area->queues[(uintptr_t)place % MAX_QUEUES];
}

static inline uint64_t place_number(const void *place) {
  return (uintptr_t)place / MAX_QUEUES;
}
