// Waiting on the host for queues, events and devices.
#ifndef ANYDEV_CORE_QUEUE_SYNC_H
#define ANYDEV_CORE_QUEUE_SYNC_H

#include "anydev/anydev.h"

// Waits for the queue's work and returns its first failure.
enum failure_policy { KEEP_FAILURE, CLEAR_FAILURE };
anydev_status queue_finish(anydev_queue *queue, enum failure_policy policy);

#endif
