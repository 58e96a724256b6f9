// Memory through OpenCL 2's shared virtual memory. Host and shared memory are fine-grained. Device
// memory is coarse-grained, since on a discrete GPU only that lives on the card.
#include <stdlib.h>

#include "opencl/opencl.h"

// A kernel may follow a stored pointer only into allocations that it has been told about.
struct svm {
  pthread_mutex_t lock;
  struct buffer allocations; // their pointers
  uint64_t version;          // of that list
};

static anydev_status svm_open(anydev_plugin_device *device) {
  struct svm *svm = calloc(1, sizeof *svm);
  if (!svm) return fail_no_memory();
  pthread_mutex_init(&svm->lock, NULL);
  device->tier_state = svm;
  return ANYDEV_OK;
}

static bool remember(struct svm *svm, void *pointer) {
  pthread_mutex_lock(&svm->lock);
  buffer_append(&svm->allocations, &pointer, sizeof pointer);
  bool is_remembered = !svm->allocations.failed;
  svm->allocations.failed = false;
  svm->version++;
  pthread_mutex_unlock(&svm->lock);
  return is_remembered;
}

static void forget(struct svm *svm, const void *pointer) {
  pthread_mutex_lock(&svm->lock);
  void **pointers = (void *)svm->allocations.data;
  svm->allocations.size -= sizeof pointer;
  size_t last = svm->allocations.size / sizeof pointer;
  size_t position = last;
  while (pointers[position] != pointer) {
    position--;
  }
  pointers[position] = pointers[last];
  svm->version++;
  pthread_mutex_unlock(&svm->lock);
}

static anydev_status adopt(anydev_plugin_device *device, anydev_plugin_memory *memory, void *base) {
  TRY(allocation_attach(memory, base));
  if (remember(device->tier_state, base)) return ANYDEV_OK;
  allocation_detach(device, memory);
  return fail_no_memory();
}

static void *disown(anydev_plugin_device *device, const anydev_plugin_memory *memory) {
  void *base = allocation_detach(device, memory);
  forget(device->tier_state, base);
  return base;
}

static anydev_status svm_alloc(anydev_plugin_device *device, size_t alignment,
                               anydev_plugin_memory *memory) {
  cl_svm_mem_flags flags = CL_MEM_READ_WRITE;
  if (memory->kind != ANYDEV_MEMORY_DEVICE) flags |= CL_MEM_SVM_FINE_GRAIN_BUFFER;
  void *base = device->api.clSVMAlloc(device->context, flags, memory->size + alignment, 0);
  if (!base) {
    return fail(ANYDEV_ERROR_OUT_OF_MEMORY, "clSVMAlloc has no room for %zu bytes", memory->size);
  }
  memory->address = align_address(base, alignment);
  anydev_status status = adopt(device, memory, base);
  if (status != ANYDEV_OK) device->api.clSVMFree(device->context, base);
  return status;
}

static void svm_free(anydev_plugin_device *device, const anydev_plugin_memory *memory) {
  device->api.clSVMFree(device->context, disown(device, memory));
}

// OpenCL has no way to ask about an SVM pointer, so the application is taken at its word.
static anydev_status svm_import(anydev_plugin_device *device, anydev_plugin_memory *memory) {
  return adopt(device, memory, memory->address);
}

static void svm_end_import(anydev_plugin_device *device, const anydev_plugin_memory *memory) {
  disown(device, memory);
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

static anydev_status svm_set_pointer(anydev_plugin_device *device, cl_kernel kernel, cl_uint index,
                                     const anydev_plugin_span *span, cl_mem *held) {
  (void)held;
  return CALL(&device->api, clSetKernelArgSVMPointer, kernel, index, span->address);
}

static void svm_allow_indirect_access(anydev_plugin_device *device, anydev_plugin_kernel *kernel) {
  struct svm *svm = device->tier_state;
  pthread_mutex_lock(&svm->lock);
  if (kernel->tier_version != svm->version && svm->allocations.size) {
    device->api.clSetKernelExecInfo(kernel->handle, CL_KERNEL_EXEC_INFO_SVM_PTRS,
                                    svm->allocations.size, svm->allocations.data);
    kernel->tier_version = svm->version;
  }
  pthread_mutex_unlock(&svm->lock);
}

const struct tier svm_tier = {
    .name = "svm",
    .requirement = "fine-grained SVM",
    .has_addresses = true,
    .open = svm_open,
    .alloc = svm_alloc,
    .free = svm_free,
    .import = svm_import,
    .end_import = svm_end_import,
    .copy = svm_copy,
    .fill = svm_fill,
    .set_pointer = svm_set_pointer,
    .allow_indirect_access = svm_allow_indirect_access,
};
