// Handing the driver's own handles to the application.
#include "core/common/sized.h"
#include "core/device/current.h"
#include "core/memory/memory.h"
#include "core/memory/supply.h"
#include "core/queue/mirror_order.h"
#include "core/queue/queue.h"

anydev_status anydev_device_get_native(anydev_device *device, anydev_native_device *native) {
  REQUIRE_HANDLE(device);
  REQUIRE_SIZED(native);
  TRY(device_require_native(device));
  anydev_native_device known = {.struct_size = sizeof known};
  TRY(device_result(device, CALL_SLOT(device, native_device, device->native, &known)));
  sized_write(native, &known);
  return ANYDEV_OK;
}

static anydev_status resolve(const anydev_device *device, const void *pointer,
                             struct region *region) {
  anydev_pointer_info info;
  TRY(device ? memory_query(device, pointer, &info) : anydev_pointer_query(pointer, &info));
  size_t offset = (size_t)((const char *)pointer - (const char *)info.base);
  return region_resolve(info.device, "the pointer", pointer, info.size - offset, region);
}

anydev_status anydev_pointer_get_native(const void *pointer, void **handle, size_t *offset) {
  if (!handle) return fail_null("handle");
  if (!offset) return fail_null("offset");
  *handle = NULL;
  *offset = 0;
  struct region region;
  TRY(resolve(NULL, pointer, &region));
  anydev_device *device = region.block->slab->device;
  TRY(device_require_native(device));
  if (region_is_emulated(&region)) TRY(supply_device_copy(region.block->slab));
  // The plugin is asked about the whole allocation, so that all of it has one handle.
  size_t inside = (size_t)(region.address - region.block->address);
  region = (struct region){region.block->address, inside + region.size, region.block};
  anydev_plugin_span span = region_driver_span(&region);
  TRY(device_result(device,
                    CALL_SLOT(device, native_memory, device->native, &span, handle, offset)));
  *offset += inside;
  return ANYDEV_OK;
}

struct native_call {
  anydev_native_function function;
  void *user_data;
};

static anydev_status call_plugin(anydev_queue *queue, const struct command *command) {
  const struct native_call *call = command->data;
  anydev_device *device = queue->device;
  int result = 0;
  TRY(device_result(device, CALL_SLOT(device, native_run, device->native, queue->native,
                                      call->function, call->user_data, &result)));
  if (result == 0) return ANYDEV_OK;
  return fail(ANYDEV_ERROR_BACKEND, "%s: the native function returned %d", device->info.id, result);
}

anydev_status anydev_queue_run_native(anydev_queue *queue, anydev_native_function function,
                                      void *user_data, const void *const *pointers,
                                      size_t pointer_count) {
  REQUIRE_HANDLE(queue);
  if (!function) return fail_null("function");
  if (pointer_count && !pointers) return fail_null("pointers");
  const char *id = queue->device->info.id;
  TRY(queue_require_running(queue, __func__));
  TRY(device_require_native(queue->device));
  if (pointer_count > ANYDEV_MAX_ARGS) {
    return fail(ANYDEV_ERROR_INVALID_ARGUMENT, "%s: a native call names at most %d pointers", id,
                ANYDEV_MAX_ARGS);
  }
  struct region regions[ANYDEV_MAX_ARGS];
  for (size_t i = 0; i < pointer_count; i++) {
    regions[i].block = NULL;
    if (pointers[i]) TRY(resolve(queue->device, pointers[i], &regions[i]));
    const anydev_device *owner = region_owner(&regions[i]);
    if (!owner || owner == queue->device) continue;
    return fail(ANYDEV_ERROR_INVALID_ARGUMENT, "%s: pointer %zu of the native call is memory of %s",
                id, i, owner->info.id);
  }
  struct command command = {.verb = "native call",
                            .regions = regions,
                            .region_count = pointer_count,
                            .data = &(struct native_call){function, user_data}};
  return submit_on_regions(queue, &command, call_plugin);
}
