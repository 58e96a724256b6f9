// Memory. The device has an address space of its own, so an allocation is known by its handle.
#include <stdlib.h>

#include "plugins/vulkan/backend.h"

enum {
  LOCAL = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT,
  MAPPED = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
  CACHED = VK_MEMORY_PROPERTY_HOST_CACHED_BIT,
};

// What each purpose wants of a type of memory, and what it will make do with.
static const VkMemoryPropertyFlags wishes[][2] = {[FOR_DEVICE] = {LOCAL, LOCAL},
                                                  [FOR_HOST] = {MAPPED | CACHED, MAPPED},
                                                  [FOR_SENDING] = {MAPPED | LOCAL, MAPPED}};

// A driver lists the plainest of the types that have some flags first.
static VkResult take_memory(anydev_plugin_device *device, const VkMemoryRequirements *needs,
                            VkMemoryPropertyFlags flags, VkDeviceMemory *memory) {
  const VkPhysicalDeviceMemoryProperties *all = &device->has.memory;
  for (uint32_t i = 0; i < all->memoryTypeCount; i++) {
    const VkMemoryType *type = &all->memoryTypes[i];
    if (!(needs->memoryTypeBits >> i & 1) || (type->propertyFlags & flags) != flags) continue;
    if (needs->size > all->memoryHeaps[type->heapIndex].size) continue;
    VkMemoryAllocateFlagsInfo addressed = {TYPE(MEMORY_ALLOCATE_FLAGS_INFO),
                                           .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    VkMemoryAllocateInfo info = {TYPE(MEMORY_ALLOCATE_INFO), &addressed, needs->size, i};
    VkDeviceMemory taken;
    VkResult result = device->api.vkAllocateMemory(device->handle, &info, NULL, &taken);
    if (result == VK_SUCCESS) *memory = taken;
    return result;
  }
  return VK_ERROR_OUT_OF_DEVICE_MEMORY;
}

static VkDeviceAddress address_of(const anydev_plugin_device *device, VkBuffer buffer) {
  VkBufferDeviceAddressInfo info = {TYPE(BUFFER_DEVICE_ADDRESS_INFO), .buffer = buffer};
  return device->api.vkGetBufferDeviceAddress(device->handle, &info);
}

static anydev_status fill_in(anydev_plugin_device *device, enum purpose purpose, size_t size,
                             struct allocation *allocation) {
  VkBufferCreateInfo info = {
      TYPE(BUFFER_CREATE_INFO), .size = size,
      .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
               VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT};
  VkBuffer buffer;
  TRY(CALL(device, vkCreateBuffer, &info, NULL, &buffer));
  allocation->buffer = buffer;
  VkMemoryRequirements needs;
  device->api.vkGetBufferMemoryRequirements(device->handle, buffer, &needs);
  VkResult result = take_memory(device, &needs, wishes[purpose][0], &allocation->memory);
  if (result != VK_SUCCESS && purpose != FOR_DEVICE)
    result = take_memory(device, &needs, wishes[purpose][1], &allocation->memory);
  TRY(vulkan_check("vkAllocateMemory", result));
  TRY(CALL(device, vkBindBufferMemory, buffer, allocation->memory, 0));
  allocation->address = address_of(device, buffer);
  if (purpose == FOR_DEVICE) return ANYDEV_OK;
  return CALL(device, vkMapMemory, allocation->memory, 0, VK_WHOLE_SIZE, 0,
              (void **)&allocation->mapped);
}

static size_t misalignment(const struct allocation *allocation, size_t alignment) {
  return (size_t)(-(allocation->mapped ? (uintptr_t)allocation->mapped : allocation->address) &
                  (alignment - 1));
}

anydev_status allocate(anydev_plugin_device *device, enum purpose purpose, size_t size,
                       size_t alignment, struct allocation *allocation) {
  *allocation = (struct allocation){.size = size};
  anydev_status status = fill_in(device, purpose, size, allocation);
  if (status == ANYDEV_OK && misalignment(allocation, alignment)) {
    release(device, allocation);
    *allocation = (struct allocation){.size = size};
    status = fill_in(device, purpose, size + alignment, allocation);
  }
  if (status != ANYDEV_OK) {
    release(device, allocation);
    *allocation = (struct allocation){0};
    return status;
  }
  allocation->skew = misalignment(allocation, alignment);
  allocation->address += allocation->skew;
  if (allocation->mapped) allocation->mapped += allocation->skew;
  return ANYDEV_OK;
}

void release(anydev_plugin_device *device, const struct allocation *allocation) {
  DESTROY(device, Buffer, allocation->buffer);
  device->api.vkFreeMemory(device->handle, allocation->memory, NULL);
}

// ---- Slots

anydev_status vulkan_alloc(anydev_plugin_device *device, size_t alignment,
                           anydev_plugin_memory *memory) {
  if (memory->size > device->has.properties_11.maxMemoryAllocationSize) {
    return fail(ANYDEV_ERROR_OUT_OF_MEMORY, "the driver cannot allocate %zu bytes at once",
                memory->size);
  }
  struct allocation *allocation = malloc(sizeof *allocation);
  if (!allocation) return fail_no_memory();
  anydev_status status =
      allocate(device, memory->kind == ANYDEV_MEMORY_DEVICE ? FOR_DEVICE : FOR_HOST, memory->size,
               alignment, allocation);
  if (status != ANYDEV_OK) {
    free(allocation);
    return status;
  }
  memory->address = allocation->mapped;
  memory->handle = allocation;
  return ANYDEV_OK;
}

void vulkan_free(anydev_plugin_device *device, const anydev_plugin_memory *memory) {
  release(device, memory->handle);
  free(memory->handle);
}

anydev_status vulkan_available_memory(anydev_plugin_device *device, uint64_t *bytes) {
  if (!device->has.has_budget) return ANYDEV_OK;
  VkPhysicalDeviceMemoryBudgetPropertiesEXT budget = {
      TYPE(PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT)};
  VkPhysicalDeviceMemoryProperties2 properties = {TYPE(PHYSICAL_DEVICE_MEMORY_PROPERTIES_2),
                                                  .pNext = &budget};
  device->api.vkGetPhysicalDeviceMemoryProperties2(device->physical, &properties);
  uint32_t heap = device->has.heap;
  *bytes = budget.heapBudget[heap] - MIN(budget.heapUsage[heap], budget.heapBudget[heap]);
  return ANYDEV_OK;
}

anydev_status vulkan_native_memory(anydev_plugin_device *device, const anydev_plugin_span *span,
                                   void **handle, size_t *offset) {
  (void)device;
  const struct allocation *allocation = span->handle;
  if (!allocation) return fail(ANYDEV_ERROR_UNSUPPORTED, "the memory is not in a Vulkan buffer");
  *handle = allocation->buffer;
  *offset = allocation->skew + span->offset;
  return ANYDEV_OK;
}

anydev_status vulkan_import_memory(anydev_plugin_device *device, anydev_plugin_memory *memory) {
  VkBuffer buffer = memory->handle;
  if (!buffer || memory->kind != ANYDEV_MEMORY_DEVICE) {
    return fail(ANYDEV_ERROR_UNSUPPORTED, "Vulkan imports only a VkBuffer, as device memory");
  }
  VkMemoryRequirements needs;
  device->api.vkGetBufferMemoryRequirements(device->handle, buffer, &needs);
  if (memory->size > needs.size) {
    return fail(ANYDEV_ERROR_INVALID_ARGUMENT, "the buffer has fewer than %zu bytes", memory->size);
  }
  struct allocation *allocation = malloc(sizeof *allocation);
  if (!allocation) return fail_no_memory();
  *allocation = (struct allocation){
      .buffer = buffer, .size = memory->size, .address = address_of(device, buffer)};
  memory->handle = allocation;
  return ANYDEV_OK;
}

void vulkan_import_release(anydev_plugin_device *device, const anydev_plugin_memory *memory) {
  (void)device;
  free(memory->handle);
}
