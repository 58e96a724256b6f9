// Moving a large range through pinned host memory, in chunks, on several threads. Each thread has a
// lane of its own, with queues and buffers, and does one step at a time; the lanes overlap.
#pragma once

#include "core/memory/region.h"

// Whether a relay would beat the device's own copy between its memory and that host memory.
bool relay_is_faster(const struct region *on_device, const struct region *on_host);

// At least one end is memory that the host cannot reach, and neither is emulated. It returns once
// the copy has finished, and does not wait for any of the application's queues.
anydev_status relay_copy(const struct region *to, const struct region *from);
