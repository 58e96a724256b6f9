// The failure that a queue carries until a sync clears it, and that its events carry for life.
#pragma once

#include <stdatomic.h>

#include "base/list.h"
#include "base/os/lock.h"
#include "core/common/error.h"

struct failures {
  os_mutex lock; // guards the rest, and every watch
  struct failure first;
  uint64_t failed_by;  // it came no later than this position in the queue
  struct list watches; // begun since a failure was last cleared

  // Written under the lock, and read first to avoid taking it. Whoever needs to see a change has
  // passed through the queue's sync lock since, or has seen a dependency go (outcome.h).
  atomic_bool has_failure;
  atomic_uint cleared_count;

  // For the threads that were waiting beside the one that cleared it.
  anydev_status cleared_status;
  char cleared_message[256];
};

// An event's view of them. It stays in `watches` until a failure is cleared, and then has a copy
// of that failure if it came before the event.
struct failure_watch {
  struct list link;
  uint64_t position;
  struct failure kept;
};

void failures_init(struct failures *failures);

// Stores `status` and the last error as having happened at or before `position`, unless an earlier
// failure is known.
void failures_add(struct failures *failures, anydev_status status, uint64_t position);

static inline bool failures_are_pending(const struct failures *failures) {
  return atomic_load(&failures->has_failure);
}

// A call that waits takes this first, so that no other thread's sync can hide a failure from it.
static inline unsigned failures_cleared_count(const struct failures *failures) {
  return atomic_load(&failures->cleared_count);
}

// Both report the pending failure, or else one that was cleared after `cleared_count` was taken.
// The second also clears it, for a sync that has waited for the work up to `position`.
anydev_status failures_report(struct failures *failures, unsigned cleared_count);
anydev_status failures_report_and_clear(struct failures *failures, unsigned cleared_count,
                                        uint64_t position);

// Begin under the queue's lock, so that no sync can get past `position` first.
void failures_begin_watch(struct failures *failures, struct failure_watch *watch,
                          uint64_t position);
void failures_end_watch(struct failures *failures, struct failure_watch *watch);

// Whether no failure has been cleared since the watch began.
bool failures_watch_is_current(struct failures *failures, const struct failure_watch *watch);

// The work before the watch has ended, and the plugin gave it `status`. Reports the watch's
// failure, which never changes again: one of the queue's that came before it, or else that status.
anydev_status failures_conclude_watch(struct failures *failures, struct failure_watch *watch,
                                      anydev_status status);
