// Ordering the commands of several queues that name one emulated allocation. Transfers of the whole
// allocation from two queues would undo each other's results, so such commands are put in the order
// in which they were submitted. A command therefore:
//   1. calls mirror_await, so that any long wait comes before it locks other threads out;
//   2. takes the mirror lock of the allocation's device;
//   3. calls mirror_claim;
//   4. between queue_begin and queue_end, calls mirror_use or mirror_check_out;
//   5. releases the mirror lock.
#pragma once

#include "core/queue/command.h"

// Waits on the host for the last use of the allocation, unless `queue`, which may be NULL, can do
// that waiting itself.
void mirror_await(const anydev_queue *queue, const struct region *region);

// Orders the queue after any other queue's use of the allocation.
anydev_status mirror_claim(anydev_queue *queue, const struct region *region);

// All five steps, for a command that works on the device's own view of memory, as a kernel does.
// It runs `call` under the queue's lock. Each region belongs to the queue's device.
anydev_status submit_on_regions(anydev_queue *queue, const struct command *command,
                                anydev_status (*call)(anydev_queue *, const struct command *));
