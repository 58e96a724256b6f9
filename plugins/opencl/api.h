// The OpenCL functions that the plugin calls, taken from a driver or a loader at run time.
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <CL/cl_ext.h>

#include "plugins/common/split.h"

#define OPENCL_1_2_FUNCTIONS(X)               \
  X(clBuildProgram)                           \
  X(clCreateBuffer)                           \
  X(clCreateCommandQueue)                     \
  X(clCreateContext)                          \
  X(clCreateImage)                            \
  X(clCreateKernelsInProgram)                 \
  X(clCreateProgramWithBinary)                \
  X(clCreateProgramWithSource)                \
  X(clCreateSampler)                          \
  X(clCreateSubBuffer)                        \
  X(clCreateUserEvent)                        \
  X(clEnqueueBarrierWithWaitList)             \
  X(clEnqueueCopyBuffer)                      \
  X(clEnqueueCopyBufferRect)                  \
  X(clEnqueueCopyBufferToImage)               \
  X(clEnqueueCopyImageToBuffer)               \
  X(clEnqueueFillBuffer)                      \
  X(clEnqueueMapBuffer)                       \
  X(clEnqueueMarkerWithWaitList)              \
  X(clEnqueueMigrateMemObjects)               \
  X(clEnqueueNDRangeKernel)                   \
  X(clEnqueueReadBuffer)                      \
  X(clEnqueueReadBufferRect)                  \
  X(clEnqueueReadImage)                       \
  X(clEnqueueUnmapMemObject)                  \
  X(clEnqueueWriteBuffer)                     \
  X(clEnqueueWriteBufferRect)                 \
  X(clEnqueueWriteImage)                      \
  X(clFinish)                                 \
  X(clFlush)                                  \
  X(clGetCommandQueueInfo)                    \
  X(clGetDeviceIDs)                           \
  X(clGetDeviceInfo)                          \
  X(clGetEventInfo)                           \
  X(clGetEventProfilingInfo)                  \
  X(clGetExtensionFunctionAddressForPlatform) \
  X(clGetKernelArgInfo)                       \
  X(clGetKernelInfo)                          \
  X(clGetKernelWorkGroupInfo)                 \
  X(clGetMemObjectInfo)                       \
  X(clGetPlatformInfo)                        \
  X(clGetProgramBuildInfo)                    \
  X(clGetProgramInfo)                         \
  X(clGetSupportedImageFormats)               \
  X(clReleaseCommandQueue)                    \
  X(clReleaseContext)                         \
  X(clReleaseEvent)                           \
  X(clReleaseKernel)                          \
  X(clReleaseMemObject)                       \
  X(clReleaseProgram)                         \
  X(clRetainCommandQueue)                     \
  X(clRetainMemObject)                        \
  X(clSetEventCallback)                       \
  X(clSetKernelArg)                           \
  X(clSetUserEventStatus)                     \
  X(clWaitForEvents)

// NULL before OpenCL 2.0.
#define OPENCL_2_FUNCTIONS(X) \
  X(clEnqueueSVMMemcpy)       \
  X(clEnqueueSVMMemFill)      \
  X(clSetKernelArgSVMPointer) \
  X(clSetKernelExecInfo)      \
  X(clSVMAlloc)               \
  X(clSVMFree)

struct opencl_api {
#define DECLARE(name) __typeof__(name) *name; // NOLINT(bugprone-macro-parentheses): a declarator
  OPENCL_1_2_FUNCTIONS(DECLARE)
  OPENCL_2_FUNCTIONS(DECLARE)
  DECLARE(clCreateProgramWithIL) // NULL before OpenCL 2.1
  DECLARE(clGetPlatformIDs)      // only a loader has it
#undef DECLARE
};

// Fails with the status that suits an OpenCL error, naming the call and the error.
anydev_status opencl_fail(const char *call, cl_int error);

static inline anydev_status opencl_check(const char *call, cl_int error) {
  return error == CL_SUCCESS ? ANYDEV_OK : opencl_fail(call, error);
}

// Fills an empty buffer with an answer of any length. It stays empty if the driver has none.
void opencl_query_device(const struct opencl_api *api, cl_device_id device, cl_device_info key,
                         struct buffer *answer);

// Calls a function that returns an error code, through `api`, and gives a status.
#define CALL(api, function, ...) opencl_check(#function, (api)->function(__VA_ARGS__))

// `after` is an event to wait for, or NULL. `event` may be NULL.
static inline anydev_status opencl_enqueue_range(const struct opencl_api *api,
                                                 cl_command_queue queue, cl_kernel kernel,
                                                 const struct grid *grid, cl_event after,
                                                 cl_event *event) {
  const anydev_range *range = &grid->range;
  return CALL(api, clEnqueueNDRangeKernel, queue, kernel, range->dims,
              has_offset(grid->offset) ? grid->offset : NULL, range->global,
              range->local[0] ? range->local : NULL, after ? 1 : 0, after ? &after : NULL, event);
}
