// What the reset of an isolated device does to its queues. Both run while the device is lost, and
// after its generation has been raised.
#pragma once

#include "core/queue/queue.h"

// Ends the work of every queue, so that nothing waits for it again.
void queues_write_off(const anydev_device *device);

// Gives the default queue, if there is one, a place in the new worker and no failure.
anydev_status queues_renew_default(anydev_device *device);
