// OpenCL C as CUDA C++ for NVRTC.
//
// Each kernel becomes an `extern "C" __global__` function of the name that `symbol` gives. It takes
// the kernel's own parameters, and then a clc_cuda_geometry. In place of a pointer to local memory
// it takes a uint32_t: an offset into the dynamic shared memory, aligned to CLC_LOCAL_ALIGNMENT.
#pragma once

#include "plugins/common/clc/embedded.h"
#include "plugins/common/host.h"

enum { CLC_LOCAL_ALIGNMENT = 128 };

// A work-group is a block. A range with more groups than a grid can hold takes several grids, each
// told where it starts.
struct clc_cuda_geometry {
  uint64_t global[3];
  uint64_t first_group[3];
  uint32_t dims;
  uint32_t unused;
};

struct clc_cuda_kernel {
  const char *name;
  const char *symbol;
  size_t param_count;
  const anydev_param *params; // kinds and type names; only the compiler knows the sizes
  size_t required_group[3];
};

struct clc_cuda_program {
  struct buffer text; // needs -default-device, and C++17 or, for designated initialisers, C++20
  size_t kernel_count;
  struct clc_cuda_kernel *kernels;
  bool forbids_contraction; // --fmad=false
  bool allows_fast_math;    // --use_fast_math
  bool flushes_denormals;   // --ftz=true
};

// Fills in a zeroed program, or fails with BUILD. Free it either way.
anydev_status clc_translate_for_cuda(const char *source, const char *options,
                                     struct clc_cuda_program *program);
void clc_cuda_program_free(struct clc_cuda_program *program);
