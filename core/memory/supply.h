// Finding memory when a thread's cache has none: in the pool, from the driver or, when the device
// is full, by waiting for its work and winning back all that is cached.
#pragma once

#include "core/memory/slab.h"

// `size` is a multiple of the device's alignment, and within its limit.
anydev_status supply_block(anydev_device *device, anydev_memory_kind kind, size_t size,
                           struct block **block);

// Emulated host memory gets its device copy only when a kernel needs it.
anydev_status supply_device_copy(struct slab *slab);

// Releases every slab that it can without waiting.
void supply_trim(anydev_device *device);
