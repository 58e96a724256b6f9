// Copies that the queue's plugin cannot make in one step.
#ifndef ANYDEV_CORE_QUEUE_STAGING_H
#define ANYDEV_CORE_QUEUE_STAGING_H

#include "core/memory/region.h"

// How much of `size` to move at a time: all of it, or a power of two.
size_t staging_chunk(const anydev_device *device, size_t size);

// The application's queues may be busy, so staging has its own, and keeps them for the next copy.
// Returning one waits for it, and gives `status` with its message, or else the queue's failure.
anydev_status staging_borrow_queue(anydev_device *device, anydev_queue **queue);
anydev_status staging_return_queue(anydev_queue *queue, anydev_status status);

// Waits for the queue, then has each end's own device do its part, and waits for that too.
anydev_status staging_copy(anydev_queue *queue, const struct region *to, const struct region *from);

// Submits a copy between host addresses that goes through a temporary on the queue's device.
anydev_status staging_bounce(anydev_queue *queue, char *to, const char *from, size_t size);

#endif
