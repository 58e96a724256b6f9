// What the plugin uses of hip_runtime_api.h, so that it builds without that.
//
// tests/hip/test_declarations.c compares each entry with AMD's headers. All are alike from ROCm 5.2
// on. Many others are not, such as the numbers of attributes and of types of memory.
#pragma once

#include <stddef.h>

typedef unsigned hip_result;
typedef void *hip_address;
typedef struct ihipEvent_t *hip_event;
typedef struct ihipModule_t *hip_module;
typedef struct ihipModuleSymbol_t *hip_function;
typedef struct ihipStream_t *hip_stream;
typedef void (*hip_callback)(hip_stream, hip_result, void *);

// api.h defines these two from their fields. Each field has its type, our name and length for it,
// and AMD's name for its start.
#ifndef HIP_STRUCTS_ARE_DECLARED
typedef struct hip_properties hip_properties;
typedef struct hip_pointer_info hip_pointer_info;
#endif

// As ROCm 5 has it. Later versions keep that form for the function's old name.
#define HIP_PROPERTY_FIELDS(X)                      \
  X(char, name, [256], name)                        \
  X(size_t, memory_bytes, , totalGlobalMem)         \
  X(size_t, shared_bytes, , sharedMemPerBlock)      \
  X(int, unused_1, [2], regsPerBlock)               \
  X(int, max_threads, , maxThreadsPerBlock)         \
  X(int, max_block, [3], maxThreadsDim)             \
  X(int, unused_2, [10], maxGridSize)               \
  X(int, unit_count, , multiProcessorCount)         \
  X(int, unused_3, [14], l2CacheSize)               \
  X(char, processor, [256], gcnArchName)            \
  X(int, unused_4, [15], integrated)                \
  X(size_t, max_pitch, , memPitch)                  \
  X(size_t, unused_5, [2], textureAlignment)        \
  X(int, unused_6, [11], kernelExecTimeoutEnabled)  \
  X(int, manages_memory, , concurrentManagedAccess) \
  X(int, unused_7, [2], pageableMemoryAccess)

#define HIP_POINTER_FIELDS(X)           \
  X(int, ordinal, , device)             \
  X(void *, on_device, , devicePointer) \
  X(void *, on_host, , hostPointer)     \
  X(int, is_managed, , isManaged)       \
  X(unsigned, flags, , allocationFlags)

// NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator
#define HIP_DEFINE_FIELD(type, name, length, theirs) type name length;
#define HIP_PROPERTIES \
  { HIP_PROPERTY_FIELDS(HIP_DEFINE_FIELD) }
#define HIP_POINTER_INFO                 \
  {                                      \
    unsigned type;                       \
    HIP_POINTER_FIELDS(HIP_DEFINE_FIELD) \
  }

// Each with its result and its parameters.
#define HIP_FUNCTIONS(X)                                                                 \
  X(hip_result, hipDeviceCanAccessPeer, (int *, int, int))                               \
  X(hip_result, hipDeviceEnablePeerAccess, (int, unsigned))                              \
  X(hip_result, hipDeviceGet, (int *, int))                                              \
  X(hip_result, hipDeviceGetName, (char *, int, int))                                    \
  X(hip_result, hipDeviceGetPCIBusId, (char *, int, int))                                \
  X(hip_result, hipEventCreateWithFlags, (hip_event *, unsigned))                        \
  X(hip_result, hipEventDestroy, (hip_event))                                            \
  X(hip_result, hipEventElapsedTime, (float *, hip_event, hip_event))                    \
  X(hip_result, hipEventQuery, (hip_event))                                              \
  X(hip_result, hipEventRecord, (hip_event, hip_stream))                                 \
  X(hip_result, hipEventSynchronize, (hip_event))                                        \
  X(hip_result, hipFree, (void *))                                                       \
  X(hip_result, hipFuncGetAttribute, (int *, unsigned, hip_function))                    \
  X(hip_result, hipGetDevice, (int *))                                                   \
  X(hip_result, hipGetDeviceCount, (int *))                                              \
  X(hip_result, hipGetDeviceProperties, (hip_properties *, int))                         \
  X(const char *, hipGetErrorName, (hip_result))                                         \
  X(hip_result, hipGetLastError, (void))                                                 \
  X(int, hipGetStreamDeviceId, (hip_stream))                                             \
  X(hip_result, hipHostFree, (void *))                                                   \
  X(hip_result, hipHostMalloc, (void **, size_t, unsigned))                              \
  X(hip_result, hipHostRegister, (void *, size_t, unsigned))                             \
  X(hip_result, hipHostUnregister, (void *))                                             \
  X(hip_result, hipInit, (unsigned))                                                     \
  X(hip_result, hipMalloc, (void **, size_t))                                            \
  X(hip_result, hipMallocManaged, (void **, size_t, unsigned))                           \
  X(hip_result, hipMemGetAddressRange, (void **, size_t *, void *))                      \
  X(hip_result, hipMemGetInfo, (size_t *, size_t *))                                     \
  X(hip_result, hipMemcpy2DAsync,                                                        \
    (void *, size_t, const void *, size_t, size_t, size_t, unsigned, hip_stream))        \
  X(hip_result, hipMemcpyAsync, (void *, const void *, size_t, unsigned, hip_stream))    \
  X(hip_result, hipMemsetD16Async, (void *, unsigned short, size_t, hip_stream))         \
  X(hip_result, hipMemsetD32Async, (void *, int, size_t, hip_stream))                    \
  X(hip_result, hipMemsetD8Async, (void *, unsigned char, size_t, hip_stream))           \
  X(hip_result, hipModuleGetFunction, (hip_function *, hip_module, const char *))        \
  X(hip_result, hipModuleLaunchKernel,                                                   \
    (hip_function, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, \
     hip_stream, void **, void **))                                                      \
  X(hip_result, hipModuleLoadData, (hip_module *, const void *))                         \
  X(hip_result, hipModuleUnload, (hip_module))                                           \
  X(hip_result, hipPointerGetAttributes, (hip_pointer_info *, const void *))             \
  X(hip_result, hipRuntimeGetVersion, (int *))                                           \
  X(hip_result, hipSetDevice, (int))                                                     \
  X(hip_result, hipStreamAddCallback, (hip_stream, hip_callback, void *, unsigned))      \
  X(hip_result, hipStreamCreateWithFlags, (hip_stream *, unsigned))                      \
  X(hip_result, hipStreamDestroy, (hip_stream))                                          \
  X(hip_result, hipStreamSynchronize, (hip_stream))                                      \
  X(hip_result, hipStreamWaitEvent, (hip_stream, hip_event, unsigned))                   \
  X(hip_result, hipThreadExchangeStreamCaptureMode, (unsigned *))

// Each with the status that it becomes. With no card, ROCm 5 calls the device invalid.
#define HIP_ERRORS(X)                             \
  X(hipErrorInvalidValue, 1, INVALID_ARGUMENT)    \
  X(hipErrorOutOfMemory, 2, OUT_OF_MEMORY)        \
  X(hipErrorDeinitialized, 4, SHUTDOWN)           \
  X(hipErrorNoDevice, 100, NO_DEVICE)             \
  X(hipErrorInvalidDevice, 101, NO_DEVICE)        \
  X(hipErrorInvalidImage, 200, BUILD)             \
  X(hipErrorNoBinaryForGpu, 209, BUILD)           \
  X(hipErrorECCNotCorrectable, 214, DEVICE_LOST)  \
  X(hipErrorInvalidKernelFile, 218, BUILD)        \
  X(hipErrorSharedObjectInitFailed, 303, BUILD)   \
  X(hipErrorInvalidHandle, 400, INVALID_ARGUMENT) \
  X(hipErrorNotFound, 500, BUILD)                 \
  X(hipErrorNotReady, 600, TIMEOUT)               \
  X(hipErrorIllegalAddress, 700, DEVICE_LOST)     \
  X(hipErrorLaunchOutOfResources, 701, TOO_LARGE) \
  X(hipErrorLaunchTimeOut, 702, DEVICE_LOST)      \
  X(hipErrorContextIsDestroyed, 709, DEVICE_LOST) \
  X(hipErrorAssert, 710, DEVICE_LOST)             \
  X(hipErrorLaunchFailure, 719, DEVICE_LOST)      \
  X(hipErrorNotSupported, 801, UNSUPPORTED)

#define HIP_CONSTANTS(X)                         \
  X(hipSuccess, 0)                               \
  X(HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 0) \
  X(HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, 1)     \
  X(hipEventDefault, 0)                          \
  X(hipEventDisableTiming, 2)                    \
  X(hipHostMallocPortable, 1)                    \
  X(hipHostMallocMapped, 2)                      \
  X(hipHostMallocCoherent, 0x40000000)           \
  X(hipHostRegisterPortable, 1)                  \
  X(hipMemAttachGlobal, 1)                       \
  X(hipMemcpyDefault, 4)                         \
  X(hipStreamCaptureModeRelaxed, 2)              \
  X(hipStreamNonBlocking, 1)                     \
  X(hipStreamPerThread, 2)
