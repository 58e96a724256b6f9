// Allocating and importing unified shared memory, and asking how much is free.
#include <string.h>

#include "base/os/environment.h"
#include "plugins/level_zero/level_zero.h"

enum { MAX_HANDLES = 64 };

// A kernel that follows a stored pointer needs that memory to be resident. The other way to that,
// zeKernelSetIndirectAccess, makes each launch use every allocation, so that none may be freed
// until it has finished. Freeing memory evicts it.
static anydev_status make_resident(const anydev_plugin_device *device,
                                   const anydev_plugin_memory *memory) {
  if (!device->formats) return ANYDEV_OK;
  ze_result_t result = device->api.zeContextMakeMemoryResident(device->context, device->handle,
                                                               memory->address, memory->size);
  // Intel's driver says so in its mode without hardware.
  if (result == ZE_RESULT_ERROR_UNINITIALIZED) return ANYDEV_OK;
  return ze_check("zeContextMakeMemoryResident", result);
}

static anydev_status allocate(const anydev_plugin_device *device, size_t alignment,
                              anydev_plugin_memory *memory) {
  static const ze_relaxed_allocation_limits_exp_desc_t relaxed = {
      .stype = ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC,
      .flags = ZE_RELAXED_ALLOCATION_LIMITS_EXP_FLAG_MAX_SIZE};
  const void *limits = memory->size > device->properties.maxMemAllocSize ? &relaxed : NULL;
  ze_device_mem_alloc_desc_t on_device = {.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC,
                                          .pNext = limits};
  ze_host_mem_alloc_desc_t on_host = {.stype = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
  if (memory->kind == ANYDEV_MEMORY_DEVICE) {
    return CALL(device, zeMemAllocDevice, device->context, &on_device, memory->size, alignment,
                device->handle, &memory->address);
  }
  if (memory->kind == ANYDEV_MEMORY_SHARED) {
    return CALL(device, zeMemAllocShared, device->context, &on_device, &on_host, memory->size,
                alignment, device->handle, &memory->address);
  }
  on_host.pNext = limits;
  return CALL(device, zeMemAllocHost, device->context, &on_host, memory->size, alignment,
              &memory->address);
}

anydev_status level_zero_alloc(anydev_plugin_device *device, size_t alignment,
                               anydev_plugin_memory *memory) {
  TRY(allocate(device, alignment, memory));
  anydev_status status = make_resident(device, memory);
  if (status != ANYDEV_OK) level_zero_free(device, memory);
  return status;
}

// zeMemFree does not wait for work, and the core sees to it that there is none.
void level_zero_free(anydev_plugin_device *device, const anydev_plugin_memory *memory) {
  device->api.zeMemFree(device->context, memory->address);
}

anydev_status level_zero_import_memory(anydev_plugin_device *device, anydev_plugin_memory *memory) {
  if (!memory->address) return fail(ANYDEV_ERROR_UNSUPPORTED, "Level Zero has no buffer objects");
  ze_memory_allocation_properties_t properties = {
      .stype = ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES};
  ze_device_handle_t owner = NULL;
  TRY(CALL(device, zeMemGetAllocProperties, device->context, memory->address, &properties, &owner));
  if (properties.type == ZE_MEMORY_TYPE_UNKNOWN) {
    return fail(ANYDEV_ERROR_INVALID_ARGUMENT, "%p is not memory of this device's context",
                memory->address);
  }
  void *base;
  size_t size;
  TRY(CALL(device, zeMemGetAddressRange, device->context, memory->address, &base, &size));
  TRY(check_import(memory, properties.type == ZE_MEMORY_TYPE_DEVICE, base, size));
  // It is never evicted, since its owner or another import may count on it too.
  return make_resident(device, memory);
}

// ---- Free memory. Every way to ask is optional, and a failure means "unknown".

static zes_device_handle_t find_card(const anydev_plugin_device *device,
                                     zes_driver_handle_t driver) {
  const struct ze_api *api = &device->api;
  zes_device_handle_t cards[MAX_HANDLES];
  uint32_t count = 0;
  if (api->zesDeviceGet(driver, &count, NULL)) return NULL;
  count = MIN(count, MAX_HANDLES);
  if (api->zesDeviceGet(driver, &count, cards)) return NULL;
  for (uint32_t i = 0; i < count; i++) {
    zes_device_properties_t card = {.stype = ZES_STRUCTURE_TYPE_DEVICE_PROPERTIES,
                                    .core.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
    if (api->zesDeviceGetProperties(cards[i], &card) == ZE_RESULT_SUCCESS &&
        memcmp(&card.core.uuid, &device->properties.uuid, sizeof card.core.uuid) == 0) {
      return cards[i];
    }
  }
  return NULL;
}

// A process cannot use both ways to reach the management API, and the variable is the application's
// to set. That API lists whole cards, so a tile that is listed as a device matches none.
static zes_device_handle_t find_managed_device(const anydev_plugin_device *device) {
  const struct ze_api *api = &device->api;
  const char *old_way = os_getenv("ZES_ENABLE_SYSMAN");
  if (old_way && strcmp(old_way, "1") == 0) return (zes_device_handle_t)device->handle;
  zes_driver_handle_t drivers[MAX_HANDLES];
  uint32_t count = 0;
  if (device->api_version < API_VERSION(1, 5) || !api->zesInit || !api->zesDriverGet ||
      !api->zesDeviceGet || api->zesInit(0) || api->zesDriverGet(&count, NULL)) {
    return NULL;
  }
  count = MIN(count, MAX_HANDLES);
  if (api->zesDriverGet(&count, drivers)) return NULL;
  zes_device_handle_t card = NULL;
  for (uint32_t i = 0; !card && i < count; i++) {
    card = find_card(device, drivers[i]);
  }
  return card;
}

static void ask_management_api(const anydev_plugin_device *device, uint64_t *bytes) {
  const struct ze_api *api = &device->api;
  if (!api->zesDeviceGetProperties || !api->zesDeviceEnumMemoryModules || !api->zesMemoryGetState)
    return;
  zes_device_handle_t card = find_managed_device(device);
  zes_mem_handle_t modules[MAX_HANDLES];
  uint32_t count = 0;
  if (!card || api->zesDeviceEnumMemoryModules(card, &count, NULL) || count == 0) return;
  count = MIN(count, MAX_HANDLES);
  if (api->zesDeviceEnumMemoryModules(card, &count, modules)) return;
  uint64_t total = 0;
  for (uint32_t i = 0; i < count; i++) {
    zes_mem_state_t state = {.stype = ZES_STRUCTURE_TYPE_MEM_STATE};
    if (api->zesMemoryGetState(modules[i], &state)) return;
    total += state.free;
  }
  *bytes = total;
}

anydev_status level_zero_available_memory(anydev_plugin_device *device, uint64_t *bytes) {
  if (device->has_usable_memory_query) {
    struct usable_memory_properties usable = {STRUCTURE_TYPE_USABLE_MEMORY, NULL, *bytes};
    ze_device_properties_t properties = {.stype = device->properties.stype, .pNext = &usable};
    if (!device->api.zeDeviceGetProperties(device->handle, &properties)) *bytes = usable.size;
  }
  if (*bytes == ANYDEV_UNKNOWN_BYTES) ask_management_api(device, bytes);
  return ANYDEV_OK;
}
