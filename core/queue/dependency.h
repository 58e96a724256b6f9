// A queue's waits for events, in the driver where it can do that, and otherwise on the host.
#pragma once

#include "anydev/anydev.h"

// Orders the queue's later work after the event, whose failure stays its own. That suits an order
// that the application did not ask for.
anydev_status dependency_order_only(anydev_queue *queue, anydev_event *event);
