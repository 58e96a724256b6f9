// Copies of device memory that the queue's own plugin cannot reach.
#ifndef ANYDEV_QUEUE_STAGING_H
#define ANYDEV_QUEUE_STAGING_H

#include "memory/region.h"

// Waits for the queue, then has each end's own device do its part, and waits for that too.
anydev_status staging_copy(anydev_queue *queue, const struct region *to, const struct region *from);

#endif
