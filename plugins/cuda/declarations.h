// What the plugin uses of cuda.h and nvrtc.h, so that it builds without them.
//
// Nothing here clashes with those headers, and tests/cuda/test_declarations.c compares each entry
// with them. Functions go by the names that the libraries export. All are in CUDA 11.4, but for the
// optional ones.
#pragma once

#include <stddef.h>

typedef unsigned cu_result;
typedef unsigned long long cu_address;
typedef struct CUctx_st *cu_context;
typedef struct CUevent_st *cu_event;
typedef struct CUfunc_st *cu_function;
typedef struct CUgraph_st *cu_graph;
typedef struct CUgraphExec_st *cu_executable;
typedef struct CUgraphNode_st *cu_node;
typedef struct CUmod_st *cu_module;
typedef struct CUstream_st *cu_stream;
typedef struct CUuuid_st cu_uuid; // 16 bytes
// NOLINTNEXTLINE(bugprone-reserved-identifier): NVIDIA's name
typedef struct _nvrtcProgram *nvrtc_program;

// api.h defines these four from their fields. Each field has its type, our name and length for it,
// and NVIDIA's name for its start.
typedef struct CUDA_KERNEL_NODE_PARAMS_st cu_grid;
typedef struct CUDA_MEMCPY3D_st cu_copy;
typedef struct CUDA_MEMSET_NODE_PARAMS_st cu_fill;
typedef struct CUgraphEdgeData_st cu_edge;

#define CUDA_GRID_FIELDS(X)                   \
  X(cu_function, function, , func)            \
  X(unsigned, blocks, [3], gridDimX)          \
  X(unsigned, threads, [3], blockDimX)        \
  X(unsigned, shared_bytes, , sharedMemBytes) \
  X(void **, params, , kernelParams)          \
  X(void **, extra, , extra)

#define CUDA_COPY_SIDE(X, ours, theirs)           \
  X(size_t, ours##_origin, [4], theirs##XInBytes) \
  X(unsigned, ours##_type, , theirs##MemoryType)  \
  X(void *, ours##_host, , theirs##Host)          \
  X(cu_address, ours, , theirs##Device)           \
  X(void *, ours##_array, [2], theirs##Array)     \
  X(size_t, ours##_pitch, , theirs##Pitch)        \
  X(size_t, ours##_rows, , theirs##Height)

#define CUDA_COPY_FIELDS(X)            \
  CUDA_COPY_SIDE(X, from, src)         \
  CUDA_COPY_SIDE(X, to, dst)           \
  X(size_t, row_bytes, , WidthInBytes) \
  X(size_t, rows, , Height)            \
  X(size_t, planes, , Depth)

#define CUDA_FILL_FIELDS(X)                \
  X(cu_address, to, , dst)                 \
  X(size_t, pitch, , pitch)                \
  X(unsigned, pattern, , value)            \
  X(unsigned, pattern_size, , elementSize) \
  X(size_t, count, , width)                \
  X(size_t, rows, , height)

#define CUDA_EDGE_FIELDS(X)                \
  X(unsigned char, from_port, , from_port) \
  X(unsigned char, to_port, , to_port)     \
  X(unsigned char, kind, [6], type)

// NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator
#define CUDA_DEFINE_FIELD(type, name, length, theirs) type name length;

#define CUDA_FUNCTIONS(X)                                                                     \
  X(cuCtxEnablePeerAccess, (cu_context, unsigned))                                            \
  X(cuCtxGetCurrent, (cu_context *))                                                          \
  X(cuCtxPopCurrent_v2, (cu_context *))                                                       \
  X(cuCtxPushCurrent_v2, (cu_context))                                                        \
  X(cuDeviceCanAccessPeer, (int *, int, int))                                                 \
  X(cuDeviceGet, (int *, int))                                                                \
  X(cuDeviceGetAttribute, (int *, unsigned, int))                                             \
  X(cuDeviceGetCount, (int *))                                                                \
  X(cuDeviceGetName, (char *, int, int))                                                      \
  X(cuDeviceGetUuid_v2, (cu_uuid *, int))                                                     \
  X(cuDevicePrimaryCtxRelease_v2, (int))                                                      \
  X(cuDevicePrimaryCtxRetain, (cu_context *, int))                                            \
  X(cuDeviceTotalMem_v2, (size_t *, int))                                                     \
  X(cuDriverGetVersion, (int *))                                                              \
  X(cuEventCreate, (cu_event *, unsigned))                                                    \
  X(cuEventDestroy_v2, (cu_event))                                                            \
  X(cuEventElapsedTime, (float *, cu_event, cu_event))                                        \
  X(cuEventQuery, (cu_event))                                                                 \
  X(cuEventRecord, (cu_event, cu_stream))                                                     \
  X(cuEventSynchronize, (cu_event))                                                           \
  X(cuFuncGetAttribute, (int *, unsigned, cu_function))                                       \
  X(cuFuncSetAttribute, (cu_function, unsigned, int))                                         \
  X(cuGetErrorName, (cu_result, const char **))                                               \
  X(cuGraphAddKernelNode, (cu_node *, cu_graph, const cu_node *, size_t, const cu_grid *))    \
  X(cuGraphAddMemcpyNode,                                                                     \
    (cu_node *, cu_graph, const cu_node *, size_t, const cu_copy *, cu_context))              \
  X(cuGraphAddMemsetNode,                                                                     \
    (cu_node *, cu_graph, const cu_node *, size_t, const cu_fill *, cu_context))              \
  X(cuGraphCreate, (cu_graph *, unsigned))                                                    \
  X(cuGraphDestroy, (cu_graph))                                                               \
  X(cuGraphExecDestroy, (cu_executable))                                                      \
  X(cuGraphExecKernelNodeSetParams, (cu_executable, cu_node, const cu_grid *))                \
  X(cuGraphExecMemcpyNodeSetParams, (cu_executable, cu_node, const cu_copy *, cu_context))    \
  X(cuGraphExecMemsetNodeSetParams, (cu_executable, cu_node, const cu_fill *, cu_context))    \
  X(cuGraphInstantiateWithFlags, (cu_executable *, cu_graph, unsigned long long))             \
  X(cuGraphLaunch, (cu_executable, cu_stream))                                                \
  X(cuInit, (unsigned))                                                                       \
  X(cuLaunchHostFunc, (cu_stream, void (*)(void *), void *))                                  \
  X(cuLaunchKernel, (cu_function, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, \
                     unsigned, cu_stream, void **, void **))                                  \
  X(cuMemAllocManaged, (cu_address *, size_t, unsigned))                                      \
  X(cuMemAlloc_v2, (cu_address *, size_t))                                                    \
  X(cuMemFreeHost, (void *))                                                                  \
  X(cuMemFree_v2, (cu_address))                                                               \
  X(cuMemGetInfo_v2, (size_t *, size_t *))                                                    \
  X(cuMemHostAlloc, (void **, size_t, unsigned))                                              \
  X(cuMemHostRegister_v2, (void *, size_t, unsigned))                                         \
  X(cuMemHostUnregister, (void *))                                                            \
  X(cuMemcpy3DAsync_v2, (const cu_copy *, cu_stream))                                         \
  X(cuMemcpyAsync, (cu_address, cu_address, size_t, cu_stream))                               \
  X(cuMemsetD16Async, (cu_address, unsigned short, size_t, cu_stream))                        \
  X(cuMemsetD32Async, (cu_address, unsigned, size_t, cu_stream))                              \
  X(cuMemsetD8Async, (cu_address, unsigned char, size_t, cu_stream))                          \
  X(cuModuleGetFunction, (cu_function *, cu_module, const char *))                            \
  X(cuModuleLoadDataEx, (cu_module *, const void *, unsigned, unsigned *, void **))           \
  X(cuModuleUnload, (cu_module))                                                              \
  X(cuPointerGetAttributes, (unsigned, unsigned *, void **, cu_address))                      \
  X(cuStreamCreate, (cu_stream *, unsigned))                                                  \
  X(cuStreamDestroy_v2, (cu_stream))                                                          \
  X(cuStreamGetCtx, (cu_stream, cu_context *))                                                \
  X(cuStreamIsCapturing, (cu_stream, unsigned *))                                             \
  X(cuStreamSynchronize, (cu_stream))                                                         \
  X(cuStreamWaitEvent, (cu_stream, cu_event, unsigned))                                       \
  X(cuThreadExchangeStreamCaptureMode, (unsigned *))

// Since CUDA 12.3 and 12.4.
#define CUDA_OPTIONAL_FUNCTIONS(X)                                         \
  X(cuGraphAddDependencies_v2,                                             \
    (cu_graph, const cu_node *, const cu_node *, const cu_edge *, size_t)) \
  X(cuFuncGetParamInfo, (cu_function, size_t, size_t *, size_t *))

#define NVRTC_FUNCTIONS(X)                                                                        \
  X(nvrtcCompileProgram, (nvrtc_program, int, const char *const *))                               \
  X(nvrtcCreateProgram,                                                                           \
    (nvrtc_program *, const char *, const char *, int, const char *const *, const char *const *)) \
  X(nvrtcDestroyProgram, (nvrtc_program *))                                                       \
  X(nvrtcGetCUBIN, (nvrtc_program, char *))                                                       \
  X(nvrtcGetCUBINSize, (nvrtc_program, size_t *))                                                 \
  X(nvrtcGetNumSupportedArchs, (int *))                                                           \
  X(nvrtcGetPTX, (nvrtc_program, char *))                                                         \
  X(nvrtcGetPTXSize, (nvrtc_program, size_t *))                                                   \
  X(nvrtcGetProgramLog, (nvrtc_program, char *))                                                  \
  X(nvrtcGetProgramLogSize, (nvrtc_program, size_t *))                                            \
  X(nvrtcGetSupportedArchs, (int *))                                                              \
  X(nvrtcVersion, (int *, int *))

// Each with the status that it becomes. Those that lose the device are the ones that CUDA calls
// sticky: every later call in the context returns them too.
#define CUDA_ERRORS(X)                                  \
  X(CUDA_ERROR_INVALID_VALUE, 1, INVALID_ARGUMENT)      \
  X(CUDA_ERROR_OUT_OF_MEMORY, 2, OUT_OF_MEMORY)         \
  X(CUDA_ERROR_NOT_INITIALIZED, 3, BACKEND)             \
  X(CUDA_ERROR_DEINITIALIZED, 4, SHUTDOWN)              \
  X(CUDA_ERROR_STUB_LIBRARY, 34, NO_DEVICE)             \
  X(CUDA_ERROR_NO_DEVICE, 100, NO_DEVICE)               \
  X(CUDA_ERROR_INVALID_IMAGE, 200, BUILD)               \
  X(CUDA_ERROR_INVALID_CONTEXT, 201, BACKEND)           \
  X(CUDA_ERROR_NO_BINARY_FOR_GPU, 209, BUILD)           \
  X(CUDA_ERROR_ECC_UNCORRECTABLE, 214, DEVICE_LOST)     \
  X(CUDA_ERROR_INVALID_PTX, 218, BUILD)                 \
  X(CUDA_ERROR_NVLINK_UNCORRECTABLE, 220, DEVICE_LOST)  \
  X(CUDA_ERROR_JIT_COMPILER_NOT_FOUND, 221, BUILD)      \
  X(CUDA_ERROR_UNSUPPORTED_PTX_VERSION, 222, BUILD)     \
  X(CUDA_ERROR_CONTAINED, 226, DEVICE_LOST)             \
  X(CUDA_ERROR_INVALID_SOURCE, 300, BUILD)              \
  X(CUDA_ERROR_INVALID_HANDLE, 400, INVALID_ARGUMENT)   \
  X(CUDA_ERROR_NOT_FOUND, 500, BUILD)                   \
  X(CUDA_ERROR_NOT_READY, 600, TIMEOUT)                 \
  X(CUDA_ERROR_ILLEGAL_ADDRESS, 700, DEVICE_LOST)       \
  X(CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES, 701, TOO_LARGE) \
  X(CUDA_ERROR_LAUNCH_TIMEOUT, 702, DEVICE_LOST)        \
  X(CUDA_ERROR_CONTEXT_IS_DESTROYED, 709, DEVICE_LOST)  \
  X(CUDA_ERROR_ASSERT, 710, DEVICE_LOST)                \
  X(CUDA_ERROR_HARDWARE_STACK_ERROR, 714, DEVICE_LOST)  \
  X(CUDA_ERROR_ILLEGAL_INSTRUCTION, 715, DEVICE_LOST)   \
  X(CUDA_ERROR_MISALIGNED_ADDRESS, 716, DEVICE_LOST)    \
  X(CUDA_ERROR_INVALID_ADDRESS_SPACE, 717, DEVICE_LOST) \
  X(CUDA_ERROR_INVALID_PC, 718, DEVICE_LOST)            \
  X(CUDA_ERROR_LAUNCH_FAILED, 719, DEVICE_LOST)         \
  X(CUDA_ERROR_TENSOR_MEMORY_LEAK, 721, DEVICE_LOST)    \
  X(CUDA_ERROR_NOT_SUPPORTED, 801, UNSUPPORTED)         \
  X(CUDA_ERROR_MPS_CLIENT_TERMINATED, 810, DEVICE_LOST) \
  X(CUDA_ERROR_EXTERNAL_DEVICE, 911, DEVICE_LOST)

#define CUDA_CONSTANTS(X)                                      \
  X(CUDA_SUCCESS, 0)                                           \
  X(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1)              \
  X(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, 2)                    \
  X(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, 3)                    \
  X(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, 4)                    \
  X(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, 5)                     \
  X(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, 6)                     \
  X(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, 7)                     \
  X(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, 8)        \
  X(CU_DEVICE_ATTRIBUTE_MAX_PITCH, 11)                         \
  X(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16)              \
  X(CU_DEVICE_ATTRIBUTE_PCI_BUS_ID, 33)                        \
  X(CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID, 34)                     \
  X(CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING, 41)                \
  X(CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID, 50)                     \
  X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75)          \
  X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76)          \
  X(CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS, 89)         \
  X(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 97) \
  X(CU_EVENT_DEFAULT, 0)                                       \
  X(CU_EVENT_DISABLE_TIMING, 2)                                \
  X(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 0)                \
  X(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, 1)                    \
  X(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 8)        \
  X(CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC, 1)                  \
  X(CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC, 1)                 \
  X(CU_JIT_ERROR_LOG_BUFFER, 5)                                \
  X(CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, 6)                     \
  X(CU_MEMHOSTALLOC_PORTABLE, 1)                               \
  X(CU_MEMHOSTALLOC_DEVICEMAP, 2)                              \
  X(CU_MEMHOSTREGISTER_PORTABLE, 1)                            \
  X(CU_MEMORYTYPE_HOST, 1)                                     \
  X(CU_MEMORYTYPE_DEVICE, 2)                                   \
  X(CU_MEMORYTYPE_UNIFIED, 4)                                  \
  X(CU_MEM_ATTACH_GLOBAL, 1)                                   \
  X(CU_POINTER_ATTRIBUTE_MEMORY_TYPE, 2)                       \
  X(CU_POINTER_ATTRIBUTE_DEVICE_POINTER, 3)                    \
  X(CU_POINTER_ATTRIBUTE_IS_MANAGED, 8)                        \
  X(CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, 9)                    \
  X(CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, 11)                 \
  X(CU_POINTER_ATTRIBUTE_RANGE_SIZE, 12)                       \
  X(CU_STREAM_CAPTURE_MODE_GLOBAL, 0)                          \
  X(CU_STREAM_CAPTURE_MODE_RELAXED, 2)                         \
  X(CU_STREAM_CAPTURE_STATUS_NONE, 0)                          \
  X(CU_STREAM_LEGACY, 1)                                       \
  X(CU_STREAM_PER_THREAD, 2)                                   \
  X(CU_STREAM_NON_BLOCKING, 1)                                 \
  X(NVRTC_SUCCESS, 0)                                          \
  X(NVRTC_ERROR_OUT_OF_MEMORY, 1)
