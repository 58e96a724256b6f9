// Each command's device time, measured with an event on either side, for verbose mode's log and for
// the trace.
#pragma once

#include "core/queue/command.h"

// Both run under the queue's lock. If the time cannot be measured, the command goes unreported.
void timing_start(anydev_queue *queue, const struct command *command);
void timing_stop(anydev_queue *queue, bool was_submitted);

// Takes the queue's lock, and waits for nothing.
void timing_report_finished(anydev_queue *queue);

// Lets go of what holds a reference to a queue that has finished for good.
void timing_forget(anydev_queue *queue);

// For exit: traces the commands that nobody waited for, and those that have not finished by the
// deadline as such. It releases nothing, and only tries locks.
void timing_trace_remaining(anydev_device *device, uint64_t deadline_ns);
