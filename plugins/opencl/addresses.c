// What the svm and usm tiers share. A kernel may follow a stored pointer only into allocations that
// it has been told about, so each launch lists them all. An allocation must then outlive every
// launch that lists it, though the core knows of no work that names it.
#include <stdlib.h>

#include "plugins/common/host.h"
#include "plugins/opencl/opencl.h"

struct allocation {
  void *base; // the driver's own pointer, at or before the memory's address
  size_t size;
  pthread_mutex_t lock;
  cl_mem buffer; // over the same bytes, made when the application first asks for a handle

  // Once it is freed.
  uint64_t last_ticket; // no later launch lists it
  struct allocation *next;
};

// ---- The list

static anydev_status list(anydev_plugin_device *device, void *base) {
  struct buffer *pointers = &device->reach.pointers;
  pthread_mutex_lock(&device->lock);
  buffer_append(pointers, &base, sizeof base);
  anydev_status status = buffer_status(pointers);
  pointers->failed = false;
  device->reach.version++;
  pthread_mutex_unlock(&device->lock);
  return status;
}

// Under the device's lock.
static void unlist(struct reach *reach, const void *base) {
  void **pointers = (void *)reach->pointers.data;
  reach->pointers.size -= sizeof base;
  size_t last = reach->pointers.size / sizeof base;
  size_t position = last;
  while (pointers[position] != base) {
    position--;
  }
  pointers[position] = pointers[last];
  reach->version++;
}

// Under the device's lock.
static anydev_status tell_kernel(const anydev_plugin_device *device, anydev_plugin_kernel *kernel) {
  const struct reach *reach = &device->reach;
  if (kernel->reach_version == reach->version || !device->api.clSetKernelExecInfo) return ANYDEV_OK;
  TRY(device->tier->list_pointers(device, kernel->handle, &reach->pointers));
  kernel->reach_version = reach->version;
  return ANYDEV_OK;
}

anydev_status addresses_set_pointers(anydev_plugin_queue *queue, anydev_plugin_kernel *kernel,
                                     const anydev_plugin_arg *args, size_t arg_count) {
  anydev_plugin_device *device = queue->device;
  pthread_mutex_lock(&device->lock);
  order_begin(queue);
  anydev_status status = tell_kernel(device, kernel);
  pthread_mutex_unlock(&device->lock);
  for (cl_uint i = 0; status == ANYDEV_OK && i < arg_count; i++) {
    if (args[i].kind != ANYDEV_ARG_POINTER) continue;
    status = device->tier->set_address(device, kernel->handle, i, args[i].memory.address);
  }
  return status;
}

anydev_status addresses_open(anydev_plugin_device *device) {
  TRY(device->tier->alloc_base(device, ANYDEV_MEMORY_DEVICE, 1, &device->reach.anchor));
  anydev_status status = list(device, device->reach.anchor);
  if (status != ANYDEV_OK) addresses_close(device);
  return status;
}

void addresses_close(anydev_plugin_device *device) {
  device->tier->free_base(device, device->reach.anchor);
  buffer_free(&device->reach.pointers);
}

// ---- Allocations

static void destroy(const anydev_plugin_device *device, struct allocation *allocation) {
  if (allocation->buffer) device->api.clReleaseMemObject(allocation->buffer);
  pthread_mutex_destroy(&allocation->lock);
  free(allocation);
}

anydev_status addresses_adopt(anydev_plugin_device *device, anydev_plugin_memory *memory,
                              void *base) {
  struct allocation *allocation = calloc(1, sizeof *allocation);
  if (!allocation) return fail_no_memory();
  allocation->base = base;
  allocation->size = (size_t)((char *)memory->address - (char *)base) + memory->size;
  pthread_mutex_init(&allocation->lock, NULL);
  memory->handle = allocation;
  anydev_status status = list(device, base);
  if (status != ANYDEV_OK) destroy(device, allocation);
  return status;
}

static struct allocation *take_unreachable(anydev_plugin_device *device) {
  pthread_mutex_lock(&device->lock);
  struct allocation **link = &device->reach.retired;
  while (*link && !order_has_finished(device, (*link)->last_ticket)) {
    link = &(*link)->next;
  }
  // The newest comes first, so the rest are unreachable too.
  struct allocation *chain = *link;
  *link = NULL;
  atomic_store(&device->reach.has_retired, device->reach.retired != NULL);
  pthread_mutex_unlock(&device->lock);
  return chain;
}

void addresses_collect(anydev_plugin_device *device) {
  if (!atomic_load(&device->reach.has_retired)) return;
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
  pthread_mutex_lock(&device->lock);
  unlist(&device->reach, allocation->base);
  allocation->last_ticket = device->last_ticket;
  allocation->next = device->reach.retired;
  device->reach.retired = allocation;
  atomic_store(&device->reach.has_retired, true);
  pthread_mutex_unlock(&device->lock);
  addresses_collect(device);
}

// The core tells the owner only once the work that was submitted before this call has ended.
void addresses_end_import(anydev_plugin_device *device, const anydev_plugin_memory *memory) {
  struct allocation *allocation = memory->handle;
  pthread_mutex_lock(&device->lock);
  unlist(&device->reach, allocation->base);
  pthread_mutex_unlock(&device->lock);
  destroy(device, allocation);
}

// ---- Native handles

// A driver may keep a copy of a buffer's host memory, which commands on the address would not see.
// OpenCL rules that out for a pointer from clSVMAlloc, and has a query to confirm it. Intel's CPU
// runtime does not confirm it for USM, but uses any aligned host memory in place.
static bool is_in_place(const anydev_plugin_device *device, cl_mem buffer, const void *base) {
  cl_bool is_confirmed = CL_FALSE;
  device->api.clGetMemObjectInfo(buffer, CL_MEM_USES_SVM_POINTER, sizeof is_confirmed,
                                 &is_confirmed, NULL);
  if (is_confirmed) return true;
  return device->is_cpu && device->tier == &usm_tier && (uintptr_t)base % sizeof(cl_long16) == 0;
}

static anydev_status create_buffer_over(const anydev_plugin_device *device,
                                        struct allocation *allocation) {
  cl_int error;
  cl_mem buffer =
      device->api.clCreateBuffer(device->context, CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR,
                                 allocation->size, allocation->base, &error);
  if (error == CL_OUT_OF_HOST_MEMORY) return opencl_fail("clCreateBuffer", error);
  if (error == CL_SUCCESS && is_in_place(device, buffer, allocation->base)) {
    allocation->buffer = buffer;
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
  pthread_mutex_lock(&allocation->lock);
  anydev_status status = allocation->buffer ? ANYDEV_OK : create_buffer_over(device, allocation);
  pthread_mutex_unlock(&allocation->lock);
  TRY(status);
  *buffer = allocation->buffer;
  *offset = (size_t)((char *)span->address - (char *)allocation->base);
  return ANYDEV_OK;
}
