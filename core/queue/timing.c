#include "queue/timing.h"

#include <stdlib.h>

#include "queue/event.h"
#include "support/log.h"

struct timing {
  struct list link;
  anydev_event *start;
  anydev_event *end; // NULL if there is nothing to log
  char label[160];
};

static anydev_event *try_timestamp(anydev_queue *queue) {
  anydev_event *event = NULL;
  char *saved = error_save();
  event_record_timestamp(queue, &event);
  error_restore(saved, ANYDEV_OK);
  return event;
}

void timing_start(anydev_queue *queue, struct command *command) {
  struct timing *timing = calloc(1, sizeof *timing);
  if (timing) timing->start = try_timestamp(queue);
  if (!timing || !timing->start) {
    free(timing);
    return;
  }
  if (command->kernel) {
    snprintf(timing->label, sizeof timing->label, "%s \"%.100s\" of %zu work-items", command->verb,
             command->kernel, command->amount);
  } else if (command->amount) {
    snprintf(timing->label, sizeof timing->label, "%s of %zu bytes", command->verb,
             command->amount);
  } else {
    snprintf(timing->label, sizeof timing->label, "%s", command->verb);
  }
  command->timing = timing;
}

void timing_stop(anydev_queue *queue, struct command *command, bool was_submitted) {
  if (was_submitted) command->timing->end = try_timestamp(queue);
  list_append(&queue->timings, &command->timing->link);
}

static struct timing *take_finished(anydev_queue *queue) {
  struct timing *timing = NULL;
  os_lock(queue->lock);
  if (!list_is_empty(&queue->timings)) {
    struct timing *first = CONTAINER_OF(queue->timings.next, struct timing, link);
    // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it loses track of the list's head in list_pop
    if (event_poll(first->end ? first->end : first->start)) {
      list_pop(&queue->timings);
      timing = first;
    }
  }
  os_unlock(queue->lock);
  return timing;
}

void timing_log_finished(anydev_queue *queue) {
  char *saved = error_save();
  for (struct timing *timing; (timing = take_finished(queue));) {
    int64_t elapsed;
    if (timing->end && event_elapsed(timing->start, timing->end, &elapsed) == ANYDEV_OK) {
      log_message(ANYDEV_LOG_INFO, "%s: %s took %.3f us", queue->device->info.id, timing->label,
                  (double)elapsed / 1e3);
    } else if (timing->end) {
      log_message(ANYDEV_LOG_INFO, "%s: %s has no time (%s)", queue->device->info.id, timing->label,
                  anydev_last_error());
    }
    event_release(timing->start);
    if (timing->end) event_release(timing->end);
    free(timing);
  }
  error_restore(saved, ANYDEV_OK);
}
