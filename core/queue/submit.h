// Putting a command into a queue.
#pragma once

#include "core/queue/timing.h"

// Every call to a plugin's submitting slots stands between these two. If begin succeeds, end must
// follow, and returns the `status` that it is given.
anydev_status queue_begin(anydev_queue *queue, struct command *command);
anydev_status queue_end(anydev_queue *queue, struct command *command, anydev_status status);
