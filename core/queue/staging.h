// What a copy in several steps needs: a size for each step, and queues of its own.
#pragma once

#include "anydev/anydev.h"

// How much of `size` to move at a time: all of it, or a power of two.
size_t staging_chunk(const anydev_device *device, size_t size);

// The application's queues may be busy, so staging has its own, and keeps them for the next copy.
// Returning one waits for it, and gives `status` with its message, or else the queue's failure.
anydev_status staging_borrow_queue(anydev_device *device, anydev_queue **queue);
anydev_status staging_return_queue(anydev_queue *queue, anydev_status status);
