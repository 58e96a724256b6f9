// Submitting a command that works on the device's own view of some memory, as a kernel does.
#ifndef ANYDEV_CORE_QUEUE_SUBMIT_H
#define ANYDEV_CORE_QUEUE_SUBMIT_H

#include "core/memory/region.h"
#include "core/queue/queue.h"

// Checks out whichever of the regions are emulated, and runs `call` under the queue's lock. Each
// region belongs to the queue's device, or has a NULL block.
anydev_status submit_on_regions(anydev_queue *queue, struct command *command,
                                const struct region *regions, size_t count,
                                anydev_status (*call)(anydev_queue *queue, void *context),
                                void *context);

#endif
