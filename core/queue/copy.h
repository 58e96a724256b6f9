// Routing a copy: to the queue's plugin if it can reach both ends, and otherwise through the host.
#pragma once

#include "core/queue/rows.h"

// For a command that is made of copies. It submits one whose ends have been checked, whether or not
// the queue is recording.
anydev_status copy_run(anydev_queue *queue, const struct rows *rows, struct region to,
                       struct region from);
