// Each command's device time, measured with an event on either side, for verbose mode's log and for
// the trace.
#pragma once

#include <stdbool.h>

#include "anydev/anydev.h"

// What is being submitted, for the log and the trace.
struct command {
  const char *verb;
  const char *kernel; // or NULL
  size_t amount;      // of work-items or bytes
  struct timing *timing;
};

// Both run under the queue's lock. If the time cannot be measured, the command goes unreported.
void timing_start(anydev_queue *queue, struct command *command);
void timing_stop(anydev_queue *queue, struct command *command, bool was_submitted);

// Takes the queue's lock, and waits for nothing.
void timing_report_finished(anydev_queue *queue);

// Lets go of what holds a reference to a queue that has finished for good.
void timing_forget(anydev_queue *queue);

// For exit: traces the commands that nobody waited for, and those that have not finished by the
// deadline as such. It releases nothing, and only tries locks.
void timing_trace_remaining(anydev_device *device, uint64_t deadline_ns);
