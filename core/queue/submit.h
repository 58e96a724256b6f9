// Putting a command into a queue.
#pragma once

#include "core/queue/command.h"
#include "core/queue/queue.h"

// If so, queue_submit only calls the command's `run`.
static inline bool queue_runs_at_once(const anydev_queue *queue) {
  return !queue_recording(queue) && !is_in_callback;
}

// Runs a checked command, or records it if the queue is recording. `function` is the public one.
anydev_status queue_submit(anydev_queue *queue, const struct command *command,
                           const char *function);

// Every call to a plugin's submitting slots stands between these two. If begin succeeds, end must
// follow, and returns the `status` that it is given.
anydev_status queue_begin(anydev_queue *queue, const struct command *command);
anydev_status queue_end(anydev_queue *queue, anydev_status status);
