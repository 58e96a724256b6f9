// The form in which the CUDA plugin loads and saves every program, and the code of the target
// `ptx`.
#pragma once

#include "anydev/anydev.h"
#include "base/buffer.h"

// Any part may be empty.
struct cuda_code {
  struct slice cubin;
  struct slice ptx;     // for a device that the cubin does not fit
  struct slice kernels; // what OpenCL C knows about them and their code does not tell
  uint64_t version;     // of what was read
};

// An OpenCL C kernel, whose entry is as formats/grid_geometry.h says.
struct cuda_kernel {
  const char *name;
  const char *symbol; // of its entry
  size_t param_count;
  const anydev_param *params; // kinds and type names; the entry has the sizes
  size_t required_group[3];
  size_t flat_dims; // a range with up to this many dimensions may be a flat grid
};

// From compute capability 9.0 on, a kernel of a graph can start while the one before it runs, and
// wait only when it needs memory. The PTX is for older cards too, so it has the instructions for
// that behind this mark, as comments. An entry that has them waits before it touches any buffer.
#define CUDA_EARLY_START_MARK "//sm_90 "

void cuda_code_write(const struct cuda_code *code, struct buffer *binary);
void cuda_code_write_kernel(const struct cuda_kernel *kernel, struct buffer *kernels);

bool is_cuda_code(struct slice binary);

// Returns NULL, or what is wrong, to follow the words "the saved program". The parts point into
// `binary`. Each is aligned to 8 bytes within it, and followed by a NUL.
const char *cuda_code_read(struct slice binary, struct cuda_code *code);

// Takes one kernel off the front of the code's `kernels`, or returns false if that is damaged.
bool cuda_code_read_kernel(struct cuda_code *code, struct cuda_kernel *kernel,
                           anydev_param params[ANYDEV_MAX_ARGS]);
