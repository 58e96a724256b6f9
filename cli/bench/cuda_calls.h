// What the raw side calls beyond the plugin's cuda/declarations.h. All are in CUDA 11.2.
#ifndef ANYDEV_CLI_BENCH_CUDA_CALLS_H
#define ANYDEV_CLI_BENCH_CUDA_CALLS_H

#include "plugins/cuda/declarations.h"

#define CUDA_BENCH_FUNCTIONS(X)                         \
  X(cuMemAllocAsync, (cu_address *, size_t, cu_stream)) \
  X(cuMemFreeAsync, (cu_address, cu_stream))            \
  X(cuMemcpy, (cu_address, cu_address, size_t))

#define CUDA_BENCH_CONSTANTS(X) X(CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, 115)

#endif
