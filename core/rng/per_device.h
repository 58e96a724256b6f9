// Choosing how a device generates, and what is kept for it: kernels, built on first use, and
// engines.
#pragma once

#include <stdatomic.h>

#include "core/rng/engine.h"

struct rng_kernel {
  anydev_program *program;
  anydev_kernel *kernel;                // NULL if the device can run none, and so gets copies
  size_t width;                         // of its work-groups
  unsigned generation;                  // of the device
  _Atomic(struct rng_kernel *) earlier; // the one that a reset outdated, while it may be in use
};

struct rng_device {
  // The threads between get and put, if the device is isolated. One counts itself and then reads a
  // kernel, so whoever is alone here has the only pointer to an earlier one.
  atomic_uint users;

  // Each is set by exchange, which releases it. Threads that race destroy their own.
  _Atomic(struct rng_kernel *) kernels[ENGINE_COUNT][OUTPUT_COUNT];
  _Atomic(anydev_rng *) defaults[ENGINE_COUNT];
};

struct rng_device *rng_device_of(const anydev_device *device);
enum route route_for(const anydev_device *device);

// Put must follow get, even if that fails. `kernel` may be NULL.
anydev_status rng_kernel_get(const anydev_rng *rng, enum output output, struct rng_kernel **kernel);
void rng_kernel_put(const anydev_rng *rng, struct rng_kernel *kernel);
