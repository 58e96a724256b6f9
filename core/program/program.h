// A built program and its kernels, with what each takes.
#ifndef ANYDEV_CORE_PROGRAM_PROGRAM_H
#define ANYDEV_CORE_PROGRAM_PROGRAM_H

#include "base/text.h"
#include "core/discovery/device.h"

struct anydev_kernel {
  anydev_kernel *next;
  anydev_device *device;
  anydev_plugin_kernel_info info; // its name and parameters are the kernel's own copies
  atomic_bool was_launched;       // orders nothing
};

struct anydev_program {
  anydev_device *device;
  anydev_plugin_program *native;
  anydev_kernel *kernels, **kernels_end;

  // Made on request, and released by the thread that made it. There is no lock for a fork to
  // inherit.
  _Atomic(struct slice *) binary;

  struct deferred deferred;
};

// Work-items in one group, or 0 for no limit.
static inline size_t kernel_group_limit(const anydev_kernel *kernel) {
  size_t own = kernel->info.max_group_size;
  return own ? own : kernel->device->info.max_group_size;
}

// Hands the source to the plugin, past the cache.
anydev_status program_build(anydev_device *device, const anydev_plugin_source *source,
                            anydev_program **program);

// `source` holds the saved form of binary.h.
anydev_status program_load_saved(anydev_device *device, anydev_plugin_source source,
                                 anydev_program **program);

// Replaces the kernel's parameters with copies of these.
anydev_status kernel_set_params(anydev_kernel *kernel, const anydev_param *params, size_t count);

// NULL if there is none of that name.
anydev_kernel *program_find_kernel(const anydev_program *program, const char *name);

#endif
