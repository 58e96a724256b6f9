// What the svm and usm tiers share. A kernel may follow a stored pointer only into allocations that
// it has been told about, so each launch lists them all. An allocation must then outlive every
// launch that lists it, though the core knows of no work that names it.
#include <stdlib.h>

#include "plugins/opencl/opencl.h"

enum { MIN_RECTANGLE_ROWS = 8 };

struct allocation {
  void *base; // the driver's own pointer, at or before the memory's address
  size_t size;
  os_mutex lock;
  cl_mem buffer; // over the same bytes, made when the application first asks for a handle

  // Once it is freed.
  uint64_t last_ticket; // no later launch lists it
  struct allocation *next;
};

// ---- The list

static anydev_status list(anydev_plugin_device *device, void *base) {
  struct buffer *pointers = &device->reachable.pointers;
  os_lock(&device->lock);
  bool has_room = buffer_try_append(pointers, &base, sizeof base);
  device->reachable.version++;
  os_unlock(&device->lock);
  return has_room ? ANYDEV_OK : fail_no_memory();
}

static void unlist(anydev_plugin_device *device, const void *base) {
  assert(os_holds_lock(&device->lock));
  struct reachable *reachable = &device->reachable;
  void **pointers = BUFFER_ITEMS(&reachable->pointers, void *);
  size_t last = BUFFER_COUNT(&reachable->pointers, void *) - 1;
  size_t position = last;
  for (; pointers[position] != base; position--) {
    assert(position > 0);
  }
  pointers[position] = pointers[last];
  buffer_set_size(&reachable->pointers, last * sizeof base);
  reachable->version++;
}

static anydev_status tell_kernel(const anydev_plugin_device *device, anydev_plugin_kernel *kernel) {
  assert(os_holds_lock(&device->lock) && os_holds_lock(&kernel->lock));
  const struct reachable *reachable = &device->reachable;
  if (kernel->reachable_version == reachable->version || !device->api.clSetKernelExecInfo)
    return ANYDEV_OK;
  TRY(device->tier->list_pointers(device, kernel->handle, &reachable->pointers));
  kernel->reachable_version = reachable->version;
  return ANYDEV_OK;
}

anydev_status addresses_set_pointers(anydev_plugin_queue *queue, anydev_plugin_kernel *kernel,
                                     const anydev_plugin_arg *args, size_t arg_count) {
  anydev_plugin_device *device = queue->device;
  os_lock(&device->lock);
  order_begin(queue);
  anydev_status status = tell_kernel(device, kernel);
  os_unlock(&device->lock);
  for (cl_uint i = 0; status == ANYDEV_OK && i < arg_count; i++) {
    if (args[i].kind != ANYDEV_ARG_POINTER) continue;
    status = device->tier->set_address(device, kernel->handle, i, args[i].memory.address);
  }
  return status;
}

anydev_status addresses_open(anydev_plugin_device *device) {
  TRY(device->tier->alloc_base(device, ANYDEV_MEMORY_DEVICE, 1, &device->reachable.anchor));
  anydev_status status = list(device, device->reachable.anchor);
  if (status != ANYDEV_OK) addresses_close(device);
  return status;
}

void addresses_close(anydev_plugin_device *device) {
  device->tier->free_base(device, device->reachable.anchor);
  buffer_free(&device->reachable.pointers);
}

// ---- Allocations

static void destroy(const anydev_plugin_device *device, struct allocation *allocation) {
  if (allocation->buffer) device->api.clReleaseMemObject(allocation->buffer);
  free(allocation);
}

anydev_status addresses_adopt(anydev_plugin_device *device, anydev_plugin_memory *memory,
                              void *base) {
  struct allocation *allocation = calloc(1, sizeof *allocation);
  if (!allocation) return fail_no_memory();
  allocation->base = base;
  allocation->size = (size_t)((char *)memory->address - (char *)base) + memory->size;
  os_mutex_init(&allocation->lock, RANK_LEAF);
  memory->handle = allocation;
  anydev_status status = list(device, base);
  if (status != ANYDEV_OK) destroy(device, allocation);
  return status;
}

static struct allocation *take_unreachable(anydev_plugin_device *device) {
  os_lock(&device->lock);
  struct allocation **link = &device->reachable.retired;
  while (*link && !order_has_finished(device, (*link)->last_ticket)) {
    link = &(*link)->next;
  }
  // The newest comes first, so the rest are unreachable too.
  struct allocation *chain = *link;
  *link = NULL;
  atomic_store(&device->reachable.has_retired, device->reachable.retired != NULL);
  os_unlock(&device->lock);
  return chain;
}

void addresses_collect(anydev_plugin_device *device) {
  if (!atomic_load(&device->reachable.has_retired)) return;
  for (struct allocation *allocation = take_unreachable(device), *next; allocation;
       allocation = next) {
    next = allocation->next;
    void *base = allocation->base;
    destroy(device, allocation);
    device->tier->free_base(device, base);
  }
}

anydev_status addresses_alloc(anydev_plugin_device *device, size_t alignment,
                              anydev_plugin_memory *memory) {
  addresses_collect(device);
  void *base;
  TRY(device->tier->alloc_base(device, memory->kind, memory->size + alignment, &base));
  memory->address = align_address(base, alignment);
  anydev_status status = addresses_adopt(device, memory, base);
  if (status != ANYDEV_OK) device->tier->free_base(device, base);
  return status;
}

void addresses_free(anydev_plugin_device *device, const anydev_plugin_memory *memory) {
  struct allocation *allocation = memory->handle;
  os_lock(&device->lock);
  unlist(device, allocation->base);
  allocation->last_ticket = device->last_ticket;
  allocation->next = device->reachable.retired;
  device->reachable.retired = allocation;
  atomic_store(&device->reachable.has_retired, true);
  os_unlock(&device->lock);
  addresses_collect(device);
}

// The core tells the owner only once the work that was submitted before this call has ended.
void addresses_end_import(anydev_plugin_device *device, const anydev_plugin_memory *memory) {
  struct allocation *allocation = memory->handle;
  os_lock(&device->lock);
  unlist(device, allocation->base);
  os_unlock(&device->lock);
  destroy(device, allocation);
}

// ---- Buffers over the same bytes

// A driver may keep a copy of a buffer's host memory, which commands on the address would not see.
// OpenCL rules that out for a pointer from clSVMAlloc, and has a query to confirm it. Intel's CPU
// runtime does not confirm it for USM, but uses any aligned host memory in place.
static bool is_in_place(const anydev_plugin_device *device, cl_mem buffer, const void *base) {
  cl_bool is_confirmed = CL_FALSE;
  device->api.clGetMemObjectInfo(buffer, CL_MEM_USES_SVM_POINTER, sizeof is_confirmed,
                                 &is_confirmed, NULL);
  if (is_confirmed) return true;
  return device->is_cpu && device->tier->cpus_use_memory_in_place &&
         (uintptr_t)base % sizeof(cl_long16) == 0;
}

static anydev_status create_buffer_over(const anydev_plugin_device *device,
                                        const struct allocation *allocation, cl_mem *created) {
  cl_int error;
  cl_mem buffer =
      device->api.clCreateBuffer(device->context, CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR,
                                 allocation->size, allocation->base, &error);
  if (error == CL_OUT_OF_HOST_MEMORY) return opencl_fail("clCreateBuffer", error);
  if (error == CL_SUCCESS && is_in_place(device, buffer, allocation->base)) {
    *created = buffer;
    return ANYDEV_OK;
  }
  if (error == CL_SUCCESS) device->api.clReleaseMemObject(buffer);
  return fail(
      ANYDEV_ERROR_UNSUPPORTED,
      "the driver makes no cl_mem over this %s memory; set memory = buffer in the plugin's config",
      device->tier->name);
}

anydev_status addresses_get_buffer(anydev_plugin_device *device, const anydev_plugin_span *span,
                                   void **buffer, size_t *offset) {
  struct allocation *allocation = span->handle;
  os_lock(&allocation->lock);
  anydev_status status =
      allocation->buffer ? ANYDEV_OK : create_buffer_over(device, allocation, &allocation->buffer);
  os_unlock(&allocation->lock);
  TRY(status);
  *buffer = allocation->buffer;
  *offset = (size_t)((char *)span->address - (char *)allocation->base);
  return ANYDEV_OK;
}

anydev_status addresses_open_place(const anydev_plugin_device *device,
                                   const anydev_plugin_span *span, struct place *place) {
  if (!span->owner) return ANYDEV_OK;
  const struct allocation *allocation = span->handle;
  place->offset = (size_t)((char *)span->address - (char *)allocation->base);
  return create_buffer_over(device, allocation, &place->buffer);
}

anydev_status addresses_copy_2d(anydev_plugin_queue *queue, const anydev_plugin_copy *copy) {
  const anydev_plugin_device *device = queue->device;
  if (copy->rows < MIN_RECTANGLE_ROWS)
    return fail(ANYDEV_ERROR_UNSUPPORTED, "too few rows to be worth buffers");
  struct place to = {NULL, 0};
  struct place from = {NULL, 0};
  anydev_status status = addresses_open_place(device, &copy->to, &to);
  if (status == ANYDEV_OK) status = addresses_open_place(device, &copy->from, &from);
  if (status == ANYDEV_OK) status = rect_enqueue(queue, copy, to, from);
  if (to.buffer) device->api.clReleaseMemObject(to.buffer);
  if (from.buffer) device->api.clReleaseMemObject(from.buffer);
  return status;
}
