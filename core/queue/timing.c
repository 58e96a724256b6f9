#include "core/queue/timing.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/common/log.h"
#include "core/queue/event.h"

// Between slices, which must not overlap once a viewer has rounded their times.
enum { GAP_NS = 2 };

struct timing {
  struct list link;
  anydev_event *start;
  anydev_event *end; // NULL if there is nothing to report
  const char *verb;  // NULL for a wait for an event
  size_t amount;

  // For the trace. The times are the host's.
  unsigned generation; // of the process that has yet to trace it, or 0
  uint64_t flow;
  uint64_t submitted_ns;
  uint64_t ended_ns; // 0 until it has been traced

  char kernel[]; // or ""
};

static struct trace_slice describe(const anydev_queue *queue, const struct timing *timing) {
  struct trace_slice slice = {.name = timing->verb ? timing->verb : "wait for event",
                              .device = queue->device->info.id,
                              .amount = timing->amount,
                              .flow = timing->flow};
  if (timing->amount) slice.unit = timing->kernel[0] ? "work-items" : "bytes";
  if (timing->kernel[0]) slice.subject = timing->kernel;
  return slice;
}

// ---- Measuring

static anydev_event *try_timestamp(anydev_queue *queue) {
  anydev_event *event = NULL;
  char *saved = error_save();
  event_record_timestamp(queue, &event);
  error_restore(saved, ANYDEV_OK);
  return event;
}

void timing_start(anydev_queue *queue, const struct command *command) {
  if (!trace_is_on() && !(command->verb && log_is_verbose())) return;
  const char *kernel = command->subject ? command->subject : "";
  struct timing *timing = calloc(1, sizeof *timing + strlen(kernel) + 1);
  if (!timing) return;
  timing->submitted_ns = trace_begin();
  timing->start = try_timestamp(queue);
  if (!timing->start) {
    free(timing);
    return;
  }
  timing->verb = command->verb;
  timing->amount = command->amount;
  stpcpy(timing->kernel, kernel);
  queue->open_timing = timing;
}

static void trace_submission(const anydev_queue *queue, struct timing *timing, bool was_submitted) {
  static _Atomic uint64_t flow_count; // orders nothing
  if (timing->end) {
    timing->generation = trace_generation();
    timing->flow = atomic_fetch_add_explicit(&flow_count, 1, memory_order_relaxed) + 1;
  }
  struct trace_slice slice = describe(queue, timing);
  slice.begin_ns = timing->submitted_ns;
  slice.end_ns = os_now_ns();
  if (!was_submitted) slice.note = "refused";
  trace_add_slice(&slice);
}

void timing_stop(anydev_queue *queue, bool was_submitted) {
  struct timing *timing = queue->open_timing;
  if (!timing) return;
  queue->open_timing = NULL;
  if (was_submitted) timing->end = try_timestamp(queue);
  list_append(&queue->timings, &timing->link);
  if (timing->submitted_ns) trace_submission(queue, timing, was_submitted);
}

// ---- Reporting, under the queue's lock

static void log_time(const anydev_queue *queue, const struct timing *timing) {
  struct trace_slice slice = describe(queue, timing);
  char label[160];
  int length = slice.subject
                   ? snprintf(label, sizeof label, "%s \"%.100s\"", slice.name, slice.subject)
                   : snprintf(label, sizeof label, "%s", slice.name);
  if (slice.unit) {
    snprintf(label + length, sizeof label - (size_t)length, " of %zu %s", timing->amount,
             slice.unit);
  }
  int64_t elapsed;
  if (event_elapsed(timing->start, timing->end, &elapsed) == ANYDEV_OK) {
    log_message(ANYDEV_LOG_INFO, "%s: %s took %s us", slice.device, label,
                thousandths(elapsed > 0 ? (uint64_t)elapsed : 0).text);
  } else {
    log_message(ANYDEV_LOG_INFO, "%s: %s has no time (%s)", slice.device, label,
                anydev_last_error());
  }
}

static bool measure(const anydev_event *start, const anydev_event *end, uint64_t *nanoseconds) {
  int64_t elapsed;
  if (event_elapsed(start, end, &elapsed) != ANYDEV_OK || elapsed < 0) return false;
  *nanoseconds = (uint64_t)elapsed;
  return true;
}

// A plugin gives only the time between two events. So a command is put at its measured distance
// from the one before, and then moved into the bounds that `slice` holds: it began after it was
// submitted, and ended before it was seen to. That corrects the first guess, and the clocks' drift.
static bool place(const struct timing *timing, const struct timing *previous,
                  struct trace_slice *slice) {
  uint64_t duration;
  if (!measure(timing->start, timing->end, &duration)) return false;
  if (duration >= slice->end_ns - slice->begin_ns) return true;
  uint64_t distance;
  if (previous && measure(previous->end, timing->start, &distance)) {
    uint64_t begin_ns = previous->ended_ns + distance;
    if (begin_ns > slice->end_ns - duration) begin_ns = slice->end_ns - duration;
    if (begin_ns > slice->begin_ns) slice->begin_ns = begin_ns;
  }
  slice->end_ns = slice->begin_ns + duration;
  return true;
}

static bool awaits_tracing(const struct timing *timing) {
  return timing->generation == trace_generation();
}

static void trace_command(anydev_queue *queue, struct timing *timing, const struct timing *previous,
                          bool has_finished) {
  struct trace_slice slice = describe(queue, timing);
  if (slice.subject) slice.name = slice.subject;
  slice.subject = NULL;
  uint64_t earliest_ns = timing->submitted_ns;
  if (previous && previous->ended_ns > earliest_ns) earliest_ns = previous->ended_ns;
  slice.begin_ns = earliest_ns + GAP_NS;
  slice.end_ns = os_now_ns();
  if (slice.end_ns < slice.begin_ns) slice.end_ns = slice.begin_ns;
  if (!has_finished) {
    slice.note = "unfinished at exit";
  } else if (!place(timing, previous, &slice)) {
    slice.note = "no device time";
  }
  timing->generation = 0;
  timing->ended_ns = slice.end_ns;
  trace_add_queue_slice(&queue->track, &queue->device->info, queue->serial, &slice);
}

// Returns the timing that is no longer needed, if any.
static struct timing *report(anydev_queue *queue, struct timing *timing) {
  if (timing->end && timing->verb && log_is_verbose()) log_time(queue, timing);
  if (awaits_tracing(timing)) trace_command(queue, timing, queue->last_traced, true);
  if (!timing->ended_ns) return timing;
  struct timing *previous = queue->last_traced;
  queue->last_traced = timing;
  return previous;
}

// Not under the queue's lock, since it may take that of the device's queues.
static void release(struct timing *timing) {
  if (!timing) return;
  event_release(timing->start);
  if (timing->end) event_release(timing->end);
  free(timing);
}

static bool report_first(anydev_queue *queue) {
  os_lock(queue->lock);
  struct timing *first = list_is_empty(&queue->timings)
                             ? NULL
                             : CONTAINER_OF(queue->timings.next, struct timing, link);
  // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it loses track of the list's head in list_pop
  bool has_finished = first && event_poll(first->end ? first->end : first->start);
  if (has_finished) list_pop(&queue->timings);
  struct timing *spent = has_finished ? report(queue, first) : NULL;
  os_unlock(queue->lock);
  release(spent);
  return has_finished;
}

void timing_report_finished(anydev_queue *queue) {
  char *saved = error_save();
  while (report_first(queue)) {
  }
  error_restore(saved, ANYDEV_OK);
}

void timing_forget(anydev_queue *queue) {
  os_lock(queue->lock);
  struct timing *last = queue->last_traced;
  queue->last_traced = NULL;
  os_unlock(queue->lock);
  release(last);
}

// ---- Exit

static bool lock_before(os_mutex *lock, uint64_t deadline_ns) {
  while (!os_try_lock(lock)) {
    if (!os_pause_before(deadline_ns)) return false;
  }
  return true;
}

static void trace_remaining_of(anydev_queue *queue, uint64_t deadline_ns) {
  if (!lock_before(queue->lock, deadline_ns)) return;
  const struct timing *previous = queue->last_traced;
  LIST_FOR_EACH (node, &queue->timings) {
    struct timing *timing = CONTAINER_OF(node, struct timing, link);
    if (!awaits_tracing(timing)) continue;
    bool has_finished;
    while (!(has_finished = event_poll(timing->end)) && os_pause_before(deadline_ns)) {
    }
    trace_command(queue, timing, previous, has_finished);
    previous = timing;
  }
  os_unlock(queue->lock);
}

void timing_trace_remaining(anydev_device *device, uint64_t deadline_ns) {
  struct device_queues *queues = queues_of(device);
  if (device_is_detached(device) || !lock_before(&queues->lock, deadline_ns)) return;
  char *saved = error_save();
  LIST_FOR_EACH (node, &queues->all) {
    trace_remaining_of(CONTAINER_OF(node, anydev_queue, link), deadline_ns);
  }
  error_restore(saved, ANYDEV_OK);
  os_unlock(&queues->lock);
}
