// A kernel of a built program, with what it takes.
#pragma once

#include "core/device/device.h"

struct anydev_kernel {
  anydev_kernel *next;
  anydev_device *device;
  anydev_plugin_kernel_info info; // its name and parameters are the kernel's own copies
  atomic_bool was_launched;       // orders nothing
};

// Work-items in one group, or 0 for no limit.
static inline size_t kernel_group_limit(const anydev_kernel *kernel) {
  size_t own = kernel->info.max_group_size;
  return own ? own : kernel->device->info.max_group_size;
}

// Replaces the kernel's parameters with copies of these.
anydev_status kernel_set_params(anydev_kernel *kernel, const anydev_param *params, size_t count);
