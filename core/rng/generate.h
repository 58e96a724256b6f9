// Turning an order into launches, or into copies on a device that runs none of our kernels.
#pragma once

#include "anydev/rng.h"
#include "core/rng/stream.h"

// Checks the handles and the memory, and submits the order.
anydev_status rng_generate(const char *function, anydev_queue *queue, anydev_rng *rng,
                           const struct order *order);
