// Driving a device's timeline from its queues. To learn that an epoch has settled, we record an
// event (a mark) on each busy queue, and poll those. The marks for one epoch make up a fence.
#pragma once

#include "core/memory/timeline.h"

extern const struct timeline_ops fence_ops;

// Counts the work so far on another device's queue as this device's, because it uses its memory.
void fence_add_foreign_work(anydev_device *device, anydev_queue *queue);
