// PoCL runs the system's linker for each new shape of launch, on a thread of its own, and aborts if
// it cannot find it or wait for it. So while it may be compiling, the process has a PATH that leads
// to the linker, the default action for SIGCHLD, and no free standard descriptor.
#ifndef ANYDEV_OPENCL_POCL_H
#define ANYDEV_OPENCL_POCL_H

#include "opencl/api.h"

// Pairs may overlap, and may end on another thread. The last puts back what the application had.
void pocl_begin_compiling(void);
void pocl_end_compiling(void);

// The shapes in which a kernel was last launched. It starts zeroed.
struct pocl_shapes {
  uint64_t recent[8];
  unsigned count;
};

// Enqueues the kernel. If its shape is new, that counts as compiling until the kernel starts.
anydev_status pocl_enqueue(const struct opencl_api *api, cl_command_queue queue, cl_kernel kernel,
                           struct pocl_shapes *shapes, const anydev_range *range);

#endif
