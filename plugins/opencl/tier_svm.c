// Memory through OpenCL 2's shared virtual memory. Host and shared memory are fine-grained. Device
// memory is coarse-grained, since on a discrete GPU only that lives on the card.
#include "plugins/opencl/opencl.h"

static anydev_status svm_alloc(anydev_plugin_device *device, anydev_memory_kind kind, size_t size,
                               void **base) {
  cl_svm_mem_flags flags = CL_MEM_READ_WRITE;
  if (kind != ANYDEV_MEMORY_DEVICE) flags |= CL_MEM_SVM_FINE_GRAIN_BUFFER;
  *base = device->api.clSVMAlloc(device->context, flags, size, 0);
  if (*base) return ANYDEV_OK;
  return fail(ANYDEV_ERROR_OUT_OF_MEMORY, "clSVMAlloc has no room for %zu bytes", size);
}

static void svm_free(anydev_plugin_device *device, void *base) {
  device->api.clSVMFree(device->context, base);
}

// OpenCL has no way to ask about an SVM pointer, so the application is taken at its word.
static anydev_status svm_import(anydev_plugin_device *device, anydev_plugin_memory *memory) {
  return addresses_adopt(device, memory, memory->address);
}

static anydev_status svm_copy(anydev_plugin_queue *queue, const anydev_plugin_span *to,
                              const anydev_plugin_span *from) {
  return CALL(&queue->device->api, clEnqueueSVMMemcpy, queue->handle, CL_FALSE, to->address,
              from->address, to->size, 0, NULL, NULL);
}

static anydev_status svm_fill(anydev_plugin_queue *queue, const anydev_plugin_span *to,
                              const void *pattern, size_t pattern_size) {
  return CALL(&queue->device->api, clEnqueueSVMMemFill, queue->handle, to->address, pattern,
              pattern_size, to->size, 0, NULL, NULL);
}

static anydev_status svm_set_address(anydev_plugin_device *device, cl_kernel kernel, cl_uint index,
                                     const void *address) {
  return CALL(&device->api, clSetKernelArgSVMPointer, kernel, index, address);
}

static anydev_status svm_list_pointers(const anydev_plugin_device *device, cl_kernel kernel,
                                       const struct buffer *pointers) {
  return CALL(&device->api, clSetKernelExecInfo, kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS,
              pointers->size, pointers->data);
}

const struct tier svm_tier = {
    .name = "svm",
    .requirement = "fine-grained SVM",
    .has_addresses = true,
    .open = addresses_open,
    .alloc = addresses_alloc,
    .free = addresses_free,
    .import = svm_import,
    .end_import = addresses_end_import,
    .copy = svm_copy,
    .copy_2d = addresses_copy_2d,
    .fill = svm_fill,
    .set_pointers = addresses_set_pointers,
    .get_buffer = addresses_get_buffer,
    .list_pointers = svm_list_pointers,
    .alloc_base = svm_alloc,
    .free_base = svm_free,
    .set_address = svm_set_address,
};
