// The engines as host functions, for a device that runs those.
#pragma once

#include "anydev/anydev.h"
#include "core/rng/formulas.h"

// Its kernel is `generate`, with the arguments of the one in kernels.cl. Each work-item takes an
// equal part of the job.
anydev_status host_program_create(anydev_device *device, enum engine engine, enum output output,
                                  anydev_program **program);

// How many work-items are worth their start.
size_t host_part_count(const anydev_device *device, enum engine engine, size_t count);
