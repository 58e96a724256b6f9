#include "plugins/opencl/pinned.h"

#include <stdlib.h>

struct pinned {
  cl_mem buffer;
  cl_command_queue queue;
  void *mapping;
};

static void unpin(const struct opencl_api *api, struct pinned *pinned) {
  if (pinned->mapping) {
    api->clEnqueueUnmapMemObject(pinned->queue, pinned->buffer, pinned->mapping, 0, NULL, NULL);
    api->clFinish(pinned->queue);
  }
  if (pinned->queue) api->clReleaseCommandQueue(pinned->queue);
  if (pinned->buffer) api->clReleaseMemObject(pinned->buffer);
  free(pinned);
}

// The driver allocates the bytes if `existing` is NULL.
static anydev_status pin(const anydev_plugin_device *device, void *existing, size_t size,
                         void **handle) {
  const struct opencl_api *api = &device->api;
  if (device->is_cpu) return fail(ANYDEV_ERROR_UNSUPPORTED, "a CPU gains nothing by pinned memory");
  struct pinned *pinned = calloc(1, sizeof *pinned);
  if (!pinned) return fail_no_memory();
  cl_mem_flags flags = existing ? CL_MEM_USE_HOST_PTR : CL_MEM_ALLOC_HOST_PTR;
  cl_int error;
  pinned->buffer = api->clCreateBuffer(device->context, flags, size, existing, &error);
  if (!error) pinned->queue = api->clCreateCommandQueue(device->context, device->id, 0, &error);
  if (!error) {
    pinned->mapping =
        api->clEnqueueMapBuffer(pinned->queue, pinned->buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE,
                                0, size, 0, NULL, NULL, &error);
  }
  if (error) {
    unpin(api, pinned);
    return opencl_fail("pinning host memory", error);
  }
  *handle = pinned;
  return ANYDEV_OK;
}

anydev_status pinned_alloc(anydev_plugin_device *device, size_t alignment,
                           anydev_plugin_memory *memory) {
  TRY(pin(device, NULL, memory->size + alignment, &memory->handle));
  memory->address = align_address(((struct pinned *)memory->handle)->mapping, alignment);
  return ANYDEV_OK;
}

anydev_status pinned_adopt(anydev_plugin_device *device, anydev_plugin_memory *memory) {
  return pin(device, memory->address, memory->size, &memory->handle);
}

void pinned_release(anydev_plugin_device *device, const anydev_plugin_memory *memory) {
  unpin(&device->api, memory->handle);
}
