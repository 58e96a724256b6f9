// A kernel of a built program, with what it takes.
#pragma once

#include "core/device/device.h"
#include "formats/bundle.h"

struct anydev_kernel {
  anydev_kernel *next;
  anydev_device *device;
  struct resource *program;
  anydev_plugin_kernel_info info;     // its name and parameters are the kernel's own copies
  const struct bundle_param *details; // of each of info.params, and in one block with them
  atomic_bool was_launched;           // orders nothing
};

// Work-items in one group, or 0 for no limit.
static inline size_t kernel_group_limit(const anydev_kernel *kernel) {
  size_t own = kernel->info.max_group_size;
  return own ? own : kernel->device->info.max_group_size;
}

// Replaces the kernel's parameters with copies of these.
anydev_status kernel_set_params(anydev_kernel *kernel, const struct bundle_param *params,
                                size_t count);

// All that follows from a plugin's report. It shares the strings, and `name` may be NULL.
struct bundle_param kernel_infer_param(const anydev_param *reported, const char *name);

// Adopts what the compiler knows of the kernel, unless the plugin has said otherwise.
anydev_status kernel_describe(anydev_kernel *kernel, const struct bundle_kernel *described);
