#include "core/queue/failures.h"

#include <stdio.h>

#include "core/common/locks.h"

void failures_init(struct failures *failures) {
  os_mutex_init(&failures->lock, RANK_FAILURES);
  list_init(&failures->watches);
}

void failures_add(struct failures *failures, anydev_status status, uint64_t position) {
  os_lock(&failures->lock);
  if (failures->first.status == ANYDEV_OK || position < failures->failed_by) {
    failure_clear(&failures->first);
    failure_keep(&failures->first, status);
    failures->failed_by = position;
  }
  atomic_store(&failures->has_failure, true);
  os_unlock(&failures->lock);
}

// ---- Syncs

// Clearing raises the count before it lowers the flag, so this order of reading misses neither.
static bool has_news(const struct failures *failures, unsigned cleared_count) {
  return failures_are_pending(failures) || failures_cleared_count(failures) != cleared_count;
}

static anydev_status report_locked(const struct failures *failures) {
  if (failures->first.status != ANYDEV_OK) return failure_report(&failures->first);
  return fail(failures->cleared_status, "%s", failures->cleared_message);
}

// The last error is the failure's. Nothing that is found later can reach the watches, so one that
// began while the sync was waiting is taken to follow the failure.
static void clear_locked(struct failures *failures, uint64_t position) {
  for (struct list *node; (node = list_pop(&failures->watches));) {
    struct failure_watch *watch = CONTAINER_OF(node, struct failure_watch, link);
    if (watch->position >= failures->failed_by || watch->position > position) {
      failure_keep(&watch->kept, failures->first.status);
    }
  }
  failures->cleared_status = failures->first.status;
  snprintf(failures->cleared_message, sizeof failures->cleared_message, "%s", anydev_last_error());
  failure_clear(&failures->first);
  atomic_fetch_add(&failures->cleared_count, 1);
  atomic_store(&failures->has_failure, false);
}

anydev_status failures_report(struct failures *failures, unsigned cleared_count) {
  if (LIKELY(!has_news(failures, cleared_count))) return ANYDEV_OK;
  os_lock(&failures->lock);
  anydev_status status = report_locked(failures);
  os_unlock(&failures->lock);
  return status;
}

anydev_status failures_report_and_clear(struct failures *failures, unsigned cleared_count,
                                        uint64_t position) {
  if (LIKELY(!has_news(failures, cleared_count))) return ANYDEV_OK;
  os_lock(&failures->lock);
  anydev_status status = report_locked(failures);
  if (failures->first.status != ANYDEV_OK) clear_locked(failures, position);
  os_unlock(&failures->lock);
  return status;
}

// ---- Events

void failures_begin_watch(struct failures *failures, struct failure_watch *watch,
                          uint64_t position) {
  *watch = (struct failure_watch){.position = position};
  os_lock(&failures->lock);
  list_append(&failures->watches, &watch->link);
  os_unlock(&failures->lock);
}

void failures_end_watch(struct failures *failures, struct failure_watch *watch) {
  os_lock(&failures->lock);
  list_remove(&watch->link);
  os_unlock(&failures->lock);
  failure_clear(&watch->kept);
}

bool failures_watch_is_current(struct failures *failures, const struct failure_watch *watch) {
  os_lock(&failures->lock);
  bool is_current = !list_is_empty(&watch->link);
  os_unlock(&failures->lock);
  return is_current;
}

anydev_status failures_conclude_watch(struct failures *failures, struct failure_watch *watch,
                                      anydev_status status) {
  os_lock(&failures->lock);
  bool follows_pending = failures->first.status != ANYDEV_OK && !list_is_empty(&watch->link) &&
                         failures->failed_by <= watch->position;
  failure_keep(&watch->kept, follows_pending ? failure_report(&failures->first) : status);
  status = failure_report(&watch->kept);
  os_unlock(&failures->lock);
  return status;
}
