// What the benchmark calls in NVIDIA's libraries, all of which is in CUDA 11.4. The fake driver of
// the tests includes this beside the plugin's declarations, so the compiler compares the two.
#pragma once

#include <stddef.h>

typedef unsigned cu_result; // 0 for success
typedef unsigned long long cu_address;
typedef struct CUctx_st *cu_context;
typedef struct CUevent_st *cu_event;
typedef struct CUfunc_st *cu_function;
typedef struct CUgraph_st *cu_graph;
typedef struct CUgraphExec_st *cu_executable;
typedef struct CUgraphNode_st *cu_node;
typedef struct CUDA_KERNEL_NODE_PARAMS_st cu_grid;
typedef struct CUmod_st *cu_module;
typedef struct CUstream_st *cu_stream;
// NOLINTNEXTLINE(bugprone-reserved-identifier): NVIDIA's name
typedef struct _nvrtcProgram *nvrtc_program;

#define CUDA_BENCH_FUNCTIONS(X)                                                               \
  X(cuCtxPopCurrent_v2, (cu_context *))                                                       \
  X(cuCtxPushCurrent_v2, (cu_context))                                                        \
  X(cuDeviceGetAttribute, (int *, unsigned, int))                                             \
  X(cuEventCreate, (cu_event *, unsigned))                                                    \
  X(cuEventRecord, (cu_event, cu_stream))                                                     \
  X(cuEventSynchronize, (cu_event))                                                           \
  X(cuGraphAddKernelNode, (cu_node *, cu_graph, const cu_node *, size_t, const cu_grid *))    \
  X(cuGraphCreate, (cu_graph *, unsigned))                                                    \
  X(cuGraphDestroy, (cu_graph))                                                               \
  X(cuGraphExecDestroy, (cu_executable))                                                      \
  X(cuGraphExecKernelNodeSetParams, (cu_executable, cu_node, const cu_grid *))                \
  X(cuGraphInstantiateWithFlags, (cu_executable *, cu_graph, unsigned long long))             \
  X(cuGraphLaunch, (cu_executable, cu_stream))                                                \
  X(cuLaunchKernel, (cu_function, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, \
                     unsigned, cu_stream, void **, void **))                                  \
  X(cuMemAllocAsync, (cu_address *, size_t, cu_stream))                                       \
  X(cuMemAlloc_v2, (cu_address *, size_t))                                                    \
  X(cuMemFreeAsync, (cu_address, cu_stream))                                                  \
  X(cuMemFreeHost, (void *))                                                                  \
  X(cuMemFree_v2, (cu_address))                                                               \
  X(cuMemHostAlloc, (void **, size_t, unsigned))                                              \
  X(cuMemHostRegister_v2, (void *, size_t, unsigned))                                         \
  X(cuMemHostUnregister, (void *))                                                            \
  X(cuMemcpy, (cu_address, cu_address, size_t))                                               \
  X(cuMemcpyAsync, (cu_address, cu_address, size_t, cu_stream))                               \
  X(cuMemsetD32Async, (cu_address, unsigned, size_t, cu_stream))                              \
  X(cuModuleGetFunction, (cu_function *, cu_module, const char *))                            \
  X(cuModuleLoadDataEx, (cu_module *, const void *, unsigned, unsigned *, void **))           \
  X(cuModuleUnload, (cu_module))                                                              \
  X(cuStreamCreate, (cu_stream *, unsigned))                                                  \
  X(cuStreamSynchronize, (cu_stream))

#define NVRTC_BENCH_FUNCTIONS(X)                                                                  \
  X(nvrtcCompileProgram, (nvrtc_program, int, const char *const *))                               \
  X(nvrtcCreateProgram,                                                                           \
    (nvrtc_program *, const char *, const char *, int, const char *const *, const char *const *)) \
  X(nvrtcDestroyProgram, (nvrtc_program *))                                                       \
  X(nvrtcGetCUBIN, (nvrtc_program, char *))                                                       \
  X(nvrtcGetCUBINSize, (nvrtc_program, size_t *))

#define CUDA_BENCH_CONSTANTS(X)                       \
  X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75) \
  X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76) \
  X(CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, 115)  \
  X(CU_EVENT_DISABLE_TIMING, 2)                       \
  X(CU_JIT_ERROR_LOG_BUFFER, 5)                       \
  X(CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, 6)            \
  X(CU_MEMHOSTALLOC_DEVICEMAP, 2)                     \
  X(CU_MEMHOSTALLOC_PORTABLE, 1)                      \
  X(CU_MEMHOSTREGISTER_PORTABLE, 1)                   \
  X(CU_STREAM_NON_BLOCKING, 1)
