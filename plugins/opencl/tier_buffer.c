// Memory as OpenCL 1.2 buffer objects, which have no address. The core reserves stand-in addresses
// and emulates host and shared memory. Each command gets a view of just the bytes that it may use.
#include <stdlib.h>

#include "plugins/opencl/pinned.h"
#include "plugins/opencl/views.h"

// The handle of memory that is not pinned.
struct window {
  struct root *root;
  size_t origin; // above 0 only for an imported sub-buffer
};

// ---- Buffers

// An imported buffer may be a sub-buffer, which can have none of its own.
static anydev_status open_window(anydev_plugin_device *device, cl_mem buffer,
                                 anydev_plugin_memory *memory) {
  const struct opencl_api *api = &device->api;
  cl_mem whole = NULL;
  size_t origin = 0;
  api->clGetMemObjectInfo(buffer, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof(cl_mem), &whole, NULL);
  if (whole) api->clGetMemObjectInfo(buffer, CL_MEM_OFFSET, sizeof origin, &origin, NULL);
  struct window *window = malloc(sizeof *window);
  struct root *root = window ? root_retain(device, whole ? whole : buffer) : NULL;
  if (!root) {
    free(window);
    return fail_no_memory();
  }
  *window = (struct window){root, origin};
  memory->handle = window;
  return ANYDEV_OK;
}

static anydev_status buffer_open(anydev_plugin_device *device) {
  if (!device->allocates_late) return ANYDEV_OK;
  cl_int error;
  device->placing_queue = device->api.clCreateCommandQueue(device->context, device->id, 0, &error);
  return opencl_check("clCreateCommandQueue", error);
}

// Has the driver find room for a new buffer.
static cl_int place(const anydev_plugin_device *device, cl_mem buffer) {
  if (!device->placing_queue) return CL_SUCCESS;
  cl_int error = device->api.clEnqueueMigrateMemObjects(
      device->placing_queue, 1, &buffer, CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED, 0, NULL, NULL);
  return error ? error : device->api.clFinish(device->placing_queue);
}

static anydev_status buffer_alloc(anydev_plugin_device *device, size_t alignment,
                                  anydev_plugin_memory *memory) {
  if (memory->kind == ANYDEV_MEMORY_HOST) return pinned_alloc(device, alignment, memory);
  cl_int error;
  cl_mem buffer =
      device->api.clCreateBuffer(device->context, CL_MEM_READ_WRITE, memory->size, NULL, &error);
  if (!error) error = place(device, buffer);
  if (error == CL_OUT_OF_RESOURCES) error = CL_MEM_OBJECT_ALLOCATION_FAILURE;
  anydev_status status = opencl_check("clCreateBuffer", error);
  if (status == ANYDEV_OK) status = open_window(device, buffer, memory);
  if (buffer) device->api.clReleaseMemObject(buffer);
  return status;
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
  return open_window(device, buffer, memory);
}

static void buffer_release(anydev_plugin_device *device, const anydev_plugin_memory *memory) {
  if (memory->address) {
    pinned_release(device, memory);
    return;
  }
  struct window *window = memory->handle;
  root_release(device, window->root);
  free(window);
}

// ---- Commands

static size_t start_of(const anydev_plugin_span *span) {
  return ((const struct window *)span->handle)->origin + span->offset;
}

// For a span that starts where a sub-buffer can.
static struct use use_of(const anydev_plugin_span *span, bool writes) {
  const struct window *window = span->handle;
  return (struct use){window->root, start_of(span), start_of(span) + span->size, writes, NULL};
}

static struct use widened_use_of(const anydev_plugin_device *device, const anydev_plugin_span *span,
                                 bool writes) {
  struct use use = use_of(span, writes);
  use.start -= span->offset % device->limits.view_alignment;
  return use;
}

anydev_status buffer_claim_view(anydev_plugin_queue *queue, const anydev_plugin_span *span,
                                bool writes, cl_mem *view, size_t *offset) {
  struct use use = widened_use_of(queue->device, span, writes);
  TRY(views_claim(queue, &use, 1));
  *view = use.view;
  *offset = start_of(span) - use.start;
  return ANYDEV_OK;
}

static anydev_status claim_both(anydev_plugin_queue *queue, const anydev_plugin_copy *copy,
                                struct place *to, struct place *from) {
  struct use uses[] = {widened_use_of(queue->device, &copy->to, true),
                       widened_use_of(queue->device, &copy->from, false)};
  struct use *target = &uses[0];
  struct use *source = &uses[1];
  // OpenCL defines a copy within one view, but not between two that overlap.
  if (target->root == source->root && target->start < source->end && source->start < target->end) {
    if (source->start < target->start) target->start = source->start;
    if (source->end > target->end) target->end = source->end;
    *source = *target;
  }
  TRY(views_claim(queue, uses, COUNT_OF(uses)));
  *to = (struct place){target->view, start_of(&copy->to) - target->start};
  *from = (struct place){source->view, start_of(&copy->from) - source->start};
  return ANYDEV_OK;
}

static anydev_status claim_and_copy(anydev_plugin_queue *queue, const anydev_plugin_copy *copy) {
  struct place to = {NULL, 0};
  struct place from = {NULL, 0};
  if (!copy->from.owner) {
    TRY(buffer_claim_view(queue, &copy->to, true, &to.buffer, &to.offset));
  } else if (!copy->to.owner) {
    TRY(buffer_claim_view(queue, &copy->from, false, &from.buffer, &from.offset));
  } else {
    TRY(claim_both(queue, copy, &to, &from));
  }
  return rect_enqueue(queue, copy, to, from);
}

static anydev_status buffer_copy_2d(anydev_plugin_queue *queue, const anydev_plugin_copy *copy) {
  anydev_status status = claim_and_copy(queue, copy);
  order_end(queue);
  return status;
}

static anydev_status buffer_copy(anydev_plugin_queue *queue, const anydev_plugin_span *to,
                                 const anydev_plugin_span *from) {
  anydev_plugin_copy copy = copy_of_one_row(to, from);
  return buffer_copy_2d(queue, &copy);
}

static anydev_status buffer_fill(anydev_plugin_queue *queue, const anydev_plugin_span *to,
                                 const void *pattern, size_t pattern_size) {
  struct use use = widened_use_of(queue->device, to, true);
  anydev_status status = views_claim(queue, &use, 1);
  if (status == ANYDEV_OK) {
    status = CALL(&queue->device->api, clEnqueueFillBuffer, queue->handle, use.view, pattern,
                  pattern_size, start_of(to) - use.start, to->size, 0, NULL, NULL);
  }
  order_end(queue);
  return status;
}

static anydev_status buffer_set_pointers(anydev_plugin_queue *queue, anydev_plugin_kernel *kernel,
                                         const anydev_plugin_arg *args, size_t arg_count) {
  struct use uses[ANYDEV_MAX_ARGS];
  for (size_t i = 0; i < arg_count; i++) {
    bool has_memory = args[i].kind == ANYDEV_ARG_POINTER && args[i].memory.handle;
    uses[i] = has_memory ? use_of(&args[i].memory, kernel->access[i] == MAY_WRITE)
                         : (struct use){.root = NULL};
  }
  TRY(views_claim(queue, uses, arg_count));
  for (cl_uint i = 0; i < arg_count; i++) {
    if (args[i].kind != ANYDEV_ARG_POINTER) continue;
    TRY(CALL(&queue->device->api, clSetKernelArg, kernel->handle, i, sizeof(cl_mem),
             &uses[i].view));
  }
  return ANYDEV_OK;
}

// The span is a whole allocation.
static anydev_status buffer_get_buffer(anydev_plugin_device *device, const anydev_plugin_span *span,
                                       void **buffer, size_t *offset) {
  struct use use = use_of(span, true);
  TRY(views_export(device, span->handle, &use));
  *buffer = use.view;
  *offset = 0;
  return ANYDEV_OK;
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
    .copy_2d = buffer_copy_2d,
    .fill = buffer_fill,
    .set_pointers = buffer_set_pointers,
    .get_buffer = buffer_get_buffer,
};
