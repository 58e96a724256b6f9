// The ranges of one buffer that each queue's unfinished commands use. Under the device's lock.
#pragma once

#include "plugins/opencl/opencl.h"

// A list with an entry for each queue. It starts as NULL.
struct busy;

// Orders the queue's current command after those of other queues that it conflicts with, and notes
// its own use.
anydev_status busy_claim(struct busy **list, anydev_plugin_queue *queue, size_t start, size_t end,
                         bool writes);

void busy_free(struct busy *list);
