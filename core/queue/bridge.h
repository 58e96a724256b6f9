// Copying between the device memory of two backends, through one host buffer that both of their
// drivers have pinned. One device fills a part of it while the other empties another.
#pragma once

#include "core/memory/region.h"

// A pair of devices has one bridge for each direction, made on first use and kept for good. NULL if
// they can have none, or if another copy has it.
struct bridge *bridge_take(anydev_device *to, anydev_device *from);

// Gives the bridge back. It returns once the copy has finished, and does not wait for any of the
// application's queues.
anydev_status bridge_copy(struct bridge *bridge, const struct region *to,
                          const struct region *from);
