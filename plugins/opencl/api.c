#include "plugins/opencl/api.h"

// What NVIDIA's driver returns after a kernel has faulted.
#define NVIDIA_ILLEGAL_ACCESS (-9999)

#define ERROR(code, status) \
  { #code, code, ANYDEV_ERROR_##status }

static const struct driver_error errors[] = {
    ERROR(CL_DEVICE_NOT_AVAILABLE, DEVICE_LOST),
    // The queues that we pass are valid, so this means that a fault has destroyed the context.
    ERROR(CL_INVALID_COMMAND_QUEUE, DEVICE_LOST),
    ERROR(NVIDIA_ILLEGAL_ACCESS, DEVICE_LOST),
    ERROR(CL_MEM_OBJECT_ALLOCATION_FAILURE, OUT_OF_MEMORY),
    ERROR(CL_OUT_OF_HOST_MEMORY, OUT_OF_MEMORY),
    ERROR(CL_INVALID_BUFFER_SIZE, TOO_LARGE),
    ERROR(CL_INVALID_IMAGE_SIZE, TOO_LARGE),
    ERROR(CL_IMAGE_FORMAT_NOT_SUPPORTED, UNSUPPORTED),
    ERROR(CL_COMPILER_NOT_AVAILABLE, UNSUPPORTED),
    ERROR(CL_PROFILING_INFO_NOT_AVAILABLE, UNSUPPORTED),
    ERROR(CL_BUILD_PROGRAM_FAILURE, BUILD),
    ERROR(CL_INVALID_BINARY, BUILD),
    ERROR(CL_INVALID_BUILD_OPTIONS, BUILD),
    ERROR(CL_INVALID_COMPILER_OPTIONS, BUILD),
    ERROR(CL_INVALID_ARG_SIZE, INVALID_ARGUMENT),
    ERROR(CL_INVALID_ARG_VALUE, INVALID_ARGUMENT),
    ERROR(CL_INVALID_GLOBAL_OFFSET, TOO_LARGE),
    ERROR(CL_INVALID_GLOBAL_WORK_SIZE, INVALID_ARGUMENT),
    ERROR(CL_INVALID_KERNEL_ARGS, INVALID_ARGUMENT),
    ERROR(CL_INVALID_MEM_OBJECT, INVALID_ARGUMENT),
    ERROR(CL_INVALID_SAMPLER, INVALID_ARGUMENT),
    ERROR(CL_INVALID_WORK_GROUP_SIZE, INVALID_ARGUMENT),
    ERROR(CL_INVALID_WORK_ITEM_SIZE, INVALID_ARGUMENT),
    ERROR(CL_MISALIGNED_SUB_BUFFER_OFFSET, INVALID_ARGUMENT),
    ERROR(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, BACKEND),
    ERROR(CL_INVALID_CONTEXT, BACKEND),
    ERROR(CL_INVALID_DEVICE, BACKEND),
    ERROR(CL_INVALID_OPERATION, BACKEND),
    ERROR(CL_INVALID_PROGRAM_EXECUTABLE, BACKEND),
    ERROR(CL_INVALID_VALUE, BACKEND),
    ERROR(CL_OUT_OF_RESOURCES, BACKEND),
    {.status = ANYDEV_ERROR_BACKEND},
};

anydev_status opencl_fail(const char *call, cl_int error) {
  const struct driver_error *known = driver_error_find(errors, error);
  if (known->name) return fail(known->status, "%s failed with %s", call, known->name);
  return fail(known->status, "%s failed with OpenCL error %d", call, error);
}

void opencl_query_device(const struct opencl_api *api, cl_device_id device, cl_device_info key,
                         struct buffer *answer) {
  size_t size = 0;
  if (api->clGetDeviceInfo(device, key, 0, NULL, &size) != CL_SUCCESS) return;
  void *room = buffer_extend(answer, size);
  if (room && api->clGetDeviceInfo(device, key, size, room, NULL) != CL_SUCCESS)
    buffer_free(answer);
}
