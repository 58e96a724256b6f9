// Launches on PoCL, which compiles a kernel again for each new shape. See pocl.h.
#pragma once

#include "plugins/opencl/api.h"

// Where a device compiles a launch: as it is enqueued, or just before it starts.
enum pocl_kind { NOT_POCL, POCL_ON_CALLER, POCL_ON_THREADS };
enum pocl_kind pocl_kind_of(const anydev_device_info *info);

// The shapes in which a kernel was last launched. It starts zeroed.
struct pocl_shapes {
  uint64_t recent[16];
  unsigned count;
};

// Enqueues the kernel, and provides for compiling if its shape is new.
anydev_status pocl_enqueue(const struct opencl_api *api, enum pocl_kind kind,
                           cl_command_queue queue, cl_kernel kernel, struct pocl_shapes *shapes,
                           const struct grid *grid);
