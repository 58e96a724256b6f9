// Memory through cl_intel_unified_shared_memory, whose three kinds are ours.
#include <stdlib.h>

#include "plugins/common/library.h"
#include "plugins/opencl/opencl.h"

#define USM_FUNCTIONS(X)    \
  X(clHostMemAllocINTEL)    \
  X(clDeviceMemAllocINTEL)  \
  X(clSharedMemAllocINTEL)  \
  X(clGetMemAllocInfoINTEL) \
  X(clMemFreeINTEL)         \
  X(clEnqueueMemcpyINTEL)   \
  X(clEnqueueMemFillINTEL)  \
  X(clSetKernelArgMemPointerINTEL)

struct usm {
#define DECLARE(name) name##_fn name;
  USM_FUNCTIONS(DECLARE)
};

static const struct usm *usm_of(const anydev_plugin_device *device) {
  return device->tier_state;
}

static void *find_extension(void *context, const char *name) {
  const anydev_plugin_device *device = context;
  return device->api.clGetExtensionFunctionAddressForPlatform(device->platform, name);
}

static anydev_status usm_open(anydev_plugin_device *device) {
#define REQUIRED(name) {#name, offsetof(struct usm, name), true},
  static const struct symbol symbols[] = {USM_FUNCTIONS(REQUIRED)};
  device->tier_state = malloc(sizeof(struct usm));
  if (!device->tier_state) return fail_no_memory();
  const char *missing =
      symbols_fill(find_extension, device, symbols, COUNT_OF(symbols), device->tier_state);
  if (missing) return fail(ANYDEV_ERROR_BACKEND, "the driver claims USM but lacks %s", missing);
  return addresses_open(device);
}

static anydev_status usm_alloc(anydev_plugin_device *device, anydev_memory_kind kind, size_t size,
                               void **base) {
  const struct usm *usm = usm_of(device);
  cl_int error = CL_SUCCESS;
  if (kind == ANYDEV_MEMORY_HOST) {
    *base = usm->clHostMemAllocINTEL(device->context, NULL, size, 0, &error);
  } else if (kind == ANYDEV_MEMORY_SHARED) {
    *base = usm->clSharedMemAllocINTEL(device->context, device->id, NULL, size, 0, &error);
  } else {
    *base = usm->clDeviceMemAllocINTEL(device->context, device->id, NULL, size, 0, &error);
  }
  if (error == CL_OUT_OF_RESOURCES) error = CL_MEM_OBJECT_ALLOCATION_FAILURE;
  return opencl_check("a USM allocation", error);
}

static void usm_free(anydev_plugin_device *device, void *base) {
  usm_of(device)->clMemFreeINTEL(device->context, base);
}

static anydev_status query(const anydev_plugin_device *device, const void *address,
                           cl_mem_info_intel key, void *value, size_t size) {
  return CALL(usm_of(device), clGetMemAllocInfoINTEL, device->context, address, key, size, value,
              NULL);
}

static anydev_status usm_import(anydev_plugin_device *device, anydev_plugin_memory *memory) {
  void *address = memory->address;
  cl_unified_shared_memory_type_intel type;
  TRY(query(device, address, CL_MEM_ALLOC_TYPE_INTEL, &type, sizeof type));
  if (type == CL_MEM_TYPE_UNKNOWN_INTEL) {
    return fail(ANYDEV_ERROR_INVALID_ARGUMENT, "%p is not USM of this device's context", address);
  }
  void *base;
  size_t size;
  TRY(query(device, address, CL_MEM_ALLOC_BASE_PTR_INTEL, &base, sizeof base));
  TRY(query(device, address, CL_MEM_ALLOC_SIZE_INTEL, &size, sizeof size));
  TRY(check_import(memory, type == CL_MEM_TYPE_DEVICE_INTEL, base, size));
  return addresses_adopt(device, memory, base);
}

static anydev_status usm_copy(anydev_plugin_queue *queue, const anydev_plugin_span *to,
                              const anydev_plugin_span *from) {
  return CALL(usm_of(queue->device), clEnqueueMemcpyINTEL, queue->handle, CL_FALSE, to->address,
              from->address, to->size, 0, NULL, NULL);
}

static anydev_status usm_fill(anydev_plugin_queue *queue, const anydev_plugin_span *to,
                              const void *pattern, size_t pattern_size) {
  return CALL(usm_of(queue->device), clEnqueueMemFillINTEL, queue->handle, to->address, pattern,
              pattern_size, to->size, 0, NULL, NULL);
}

static anydev_status usm_set_address(anydev_plugin_device *device, cl_kernel kernel, cl_uint index,
                                     const void *address) {
  return CALL(usm_of(device), clSetKernelArgMemPointerINTEL, kernel, index, address);
}

// With the flags for indirect access, a card's launch makes every allocation resident, even one
// that is being freed. A CPU has nothing to make resident, and its drivers go through a list very
// slowly.
static anydev_status usm_list_pointers(const anydev_plugin_device *device, cl_kernel kernel,
                                       const struct buffer *pointers) {
  static const cl_kernel_exec_info kinds[] = {CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL,
                                              CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL,
                                              CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL};
  if (!device->is_cpu) {
    return CALL(&device->api, clSetKernelExecInfo, kernel, CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL,
                pointers->size, pointers->data);
  }
  cl_bool allowed = CL_TRUE;
  for (size_t i = 0; i < COUNT_OF(kinds); i++) {
    TRY(CALL(&device->api, clSetKernelExecInfo, kernel, kinds[i], sizeof allowed, &allowed));
  }
  return ANYDEV_OK;
}

const struct tier usm_tier = {
    .name = "usm",
    .requirement = "cl_intel_unified_shared_memory with shared allocations",
    .has_addresses = true,
    .cpus_use_memory_in_place = true,
    .open = usm_open,
    .alloc = addresses_alloc,
    .free = addresses_free,
    .import = usm_import,
    .end_import = addresses_end_import,
    .copy = usm_copy,
    .copy_2d = addresses_copy_2d,
    .fill = usm_fill,
    .set_pointers = addresses_set_pointers,
    .get_buffer = addresses_get_buffer,
    .list_pointers = usm_list_pointers,
    .alloc_base = usm_alloc,
    .free_base = usm_free,
    .set_address = usm_set_address,
};
