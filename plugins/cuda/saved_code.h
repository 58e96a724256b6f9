// The form in which every program is loaded and saved, so that reloading it needs no compiler.
#pragma once

#include "plugins/common/clc/cuda.h"
#include "plugins/cuda/image.h"

// Any part may be empty.
struct saved_code {
  struct slice cubin;
  struct slice ptx;     // for a device that the cubin does not fit
  struct slice kernels; // what OpenCL C knows about them and their code does not tell
};

bool is_saved_code(struct slice binary);
anydev_status saved_code_write(const struct saved_code *code, struct buffer *binary);

// The parts point into `binary`. Each is aligned to 8 bytes within it, and followed by a NUL.
anydev_status saved_code_read(struct slice binary, struct saved_code *code);

void saved_code_write_kernel(const struct clc_cuda_kernel *kernel, struct buffer *kernels);

// Takes one kernel off the front of `kernels`.
anydev_status saved_code_read_kernel(struct slice *kernels, struct clc_cuda_kernel *kernel,
                                     anydev_param params[ANYDEV_MAX_ARGS]);
