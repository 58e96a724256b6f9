// The form in which every program is loaded and saved, so that reloading it needs no compiler.
#ifndef ANYDEV_PLUGINS_CUDA_BUNDLE_H
#define ANYDEV_PLUGINS_CUDA_BUNDLE_H

#include "plugins/common/clc/cuda.h"
#include "plugins/cuda/image.h"

// Any part may be empty.
struct bundle {
  struct slice cubin;
  struct slice ptx;     // for a device that the cubin does not fit
  struct slice kernels; // what OpenCL C knows about them and their code does not tell
};

bool is_bundle(struct slice binary);
anydev_status bundle_write(const struct bundle *bundle, struct buffer *binary);

// The parts point into `binary`. Each is aligned to 8 bytes within it, and followed by a NUL.
anydev_status bundle_read(struct slice binary, struct bundle *bundle);

void bundle_write_kernel(const struct clc_cuda_kernel *kernel, struct buffer *kernels);

// Takes one kernel off the front of `kernels`.
anydev_status bundle_read_kernel(struct slice *kernels, struct clc_cuda_kernel *kernel,
                                 anydev_param params[ANYDEV_MAX_ARGS]);

#endif
