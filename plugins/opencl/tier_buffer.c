// Memory as OpenCL 1.2 buffer objects, which have no address. The core reserves stand-in addresses
// and emulates host and shared memory. A kernel gets a pointer into a buffer as a sub-buffer.
#include <stdlib.h>

#include "opencl/opencl.h"

enum { VIEW_BITS = 10 };

struct view {
  cl_mem parent, handle;
  size_t offset, size;
};

// Creating a sub-buffer costs as much as a launch, so recent ones are kept, each in the one slot
// that its range hashes to.
struct views {
  pthread_mutex_t lock;
  struct view slots[1 << VIEW_BITS];
};

static anydev_status buffer_open(anydev_plugin_device *device) {
  struct views *views = calloc(1, sizeof *views);
  if (!views) return fail_no_memory();
  pthread_mutex_init(&views->lock, NULL);
  device->tier_state = views;
  return ANYDEV_OK;
}

// ---- Pinned memory. OpenCL has no such word, but the drivers of cards pin a buffer that they are
// asked to keep on the host. Its mapping then serves as the host's end of copies to other buffers.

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

static anydev_status pin(const anydev_plugin_device *device, size_t alignment,
                         anydev_plugin_memory *memory) {
  const struct opencl_api *api = &device->api;
  if (device->is_cpu) return fail(ANYDEV_ERROR_UNSUPPORTED, "a CPU gains nothing by pinned memory");
  struct pinned *pinned = calloc(1, sizeof *pinned);
  if (!pinned) return fail_no_memory();
  size_t size = memory->size + alignment;
  cl_int error;
  pinned->buffer = api->clCreateBuffer(device->context, CL_MEM_ALLOC_HOST_PTR, size, NULL, &error);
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
  memory->handle = pinned;
  memory->address = align_address(pinned->mapping, alignment);
  return ANYDEV_OK;
}

// ---- Buffers

static anydev_status buffer_alloc(anydev_plugin_device *device, size_t alignment,
                                  anydev_plugin_memory *memory) {
  if (memory->kind == ANYDEV_MEMORY_HOST) return pin(device, alignment, memory);
  cl_int error;
  memory->handle =
      device->api.clCreateBuffer(device->context, CL_MEM_READ_WRITE, memory->size, NULL, &error);
  if (error == CL_OUT_OF_RESOURCES) error = CL_MEM_OBJECT_ALLOCATION_FAILURE;
  return opencl_check("clCreateBuffer", error);
}

static anydev_status buffer_import(anydev_plugin_device *device, anydev_plugin_memory *memory) {
  const struct opencl_api *api = &device->api;
  cl_mem buffer = memory->handle;
  cl_mem_object_type type;
  cl_context context;
  size_t size;
  TRY(CALL(api, clGetMemObjectInfo, buffer, CL_MEM_TYPE, sizeof type, &type, NULL));
  TRY(CALL(api, clGetMemObjectInfo, buffer, CL_MEM_CONTEXT, sizeof(cl_context), &context, NULL));
  TRY(CALL(api, clGetMemObjectInfo, buffer, CL_MEM_SIZE, sizeof size, &size, NULL));
  if (type != CL_MEM_OBJECT_BUFFER) {
    return fail(ANYDEV_ERROR_INVALID_ARGUMENT, "the cl_mem is an image or a pipe, not a buffer");
  }
  if (context != device->context) {
    return fail(ANYDEV_ERROR_INVALID_ARGUMENT,
                "the buffer is of another context; use the one from anydev_device_get_native");
  }
  if (memory->size > size) {
    return fail(ANYDEV_ERROR_INVALID_ARGUMENT, "the buffer has only %zu bytes", size);
  }
  return CALL(api, clRetainMemObject, buffer);
}

static void drop_view(const anydev_plugin_device *device, struct view *view) {
  if (view->handle) device->api.clReleaseMemObject(view->handle);
  *view = (struct view){NULL, NULL, 0, 0};
}

static void buffer_release(anydev_plugin_device *device, const anydev_plugin_memory *memory) {
  if (memory->address) {
    unpin(&device->api, memory->handle);
    return;
  }
  struct views *views = device->tier_state;
  pthread_mutex_lock(&views->lock);
  for (size_t i = 0; i < COUNT_OF(views->slots); i++) {
    if (views->slots[i].parent == memory->handle) drop_view(device, &views->slots[i]);
  }
  pthread_mutex_unlock(&views->lock);
  device->api.clReleaseMemObject(memory->handle);
}

static anydev_status buffer_copy(anydev_plugin_queue *queue, const anydev_plugin_span *to,
                                 const anydev_plugin_span *from) {
  const struct opencl_api *api = &queue->device->api;
  if (!from->owner) {
    return CALL(api, clEnqueueWriteBuffer, queue->handle, to->handle, CL_FALSE, to->offset,
                to->size, from->address, 0, NULL, NULL);
  }
  if (!to->owner) {
    return CALL(api, clEnqueueReadBuffer, queue->handle, from->handle, CL_FALSE, from->offset,
                to->size, to->address, 0, NULL, NULL);
  }
  return CALL(api, clEnqueueCopyBuffer, queue->handle, from->handle, to->handle, from->offset,
              to->offset, to->size, 0, NULL, NULL);
}

static anydev_status buffer_fill(anydev_plugin_queue *queue, const anydev_plugin_span *to,
                                 const void *pattern, size_t pattern_size) {
  return CALL(&queue->device->api, clEnqueueFillBuffer, queue->handle, to->handle, pattern,
              pattern_size, to->offset, to->size, 0, NULL, NULL);
}

// An imported buffer may be a sub-buffer, which can have none of its own, or may be read-only.
static cl_mem create_view(const struct opencl_api *api, const anydev_plugin_span *span,
                          cl_int *error) {
  cl_mem whole = NULL;
  size_t origin = 0;
  api->clGetMemObjectInfo(span->handle, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof(cl_mem), &whole, NULL);
  if (whole) api->clGetMemObjectInfo(span->handle, CL_MEM_OFFSET, sizeof origin, &origin, NULL);
  cl_buffer_region region = {origin + span->offset, span->size};
  const cl_mem_flags inherited = 0;
  return api->clCreateSubBuffer(whole ? whole : span->handle, inherited,
                                CL_BUFFER_CREATE_TYPE_REGION, &region, error);
}

// Returns a reference of the caller's own, since another launch may take over the slot.
static anydev_status find_view(anydev_plugin_device *device, const anydev_plugin_span *span,
                               cl_mem *handle) {
  struct views *views = device->tier_state;
  uint64_t hash = (uint64_t)(uintptr_t)span->address * UINT64_C(0x9e3779b97f4a7c15);
  struct view *view = &views->slots[hash >> (64 - VIEW_BITS)];
  cl_int error = CL_SUCCESS;
  pthread_mutex_lock(&views->lock);
  if (view->parent != span->handle || view->offset != span->offset || view->size != span->size) {
    drop_view(device, view);
    cl_mem created = create_view(&device->api, span, &error);
    if (error == CL_SUCCESS) *view = (struct view){span->handle, created, span->offset, span->size};
  }
  if (view->handle) device->api.clRetainMemObject(view->handle);
  *handle = view->handle;
  pthread_mutex_unlock(&views->lock);
  return opencl_check("clCreateSubBuffer", error);
}

static anydev_status buffer_set_pointer(anydev_plugin_device *device, cl_kernel kernel,
                                        cl_uint index, const anydev_plugin_span *span,
                                        cl_mem *held) {
  if (span->handle) TRY(find_view(device, span, held));
  return CALL(&device->api, clSetKernelArg, kernel, index, sizeof(cl_mem), held);
}

const struct tier buffer_tier = {
    .name = "buffer",
    .requirement = "buffers",
    .open = buffer_open,
    .alloc = buffer_alloc,
    .free = buffer_release,
    .import = buffer_import,
    .end_import = buffer_release,
    .copy = buffer_copy,
    .fill = buffer_fill,
    .set_pointer = buffer_set_pointer,
};
