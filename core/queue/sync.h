// Waiting on the host for queues, events and devices.
#pragma once

#include "anydev/anydev.h"

// Waits for the queue's work and returns its first failure.
enum failure_policy { KEEP_FAILURE, CLEAR_FAILURE };
anydev_status queue_finish(anydev_queue *queue, enum failure_policy policy);
