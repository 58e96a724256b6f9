#include "core/memory/region.h"

#include "core/common/error.h"

anydev_status region_resolve(const anydev_device *device, const char *role, const void *pointer,
                             size_t size, struct region *region) {
  const char *id = device->info.id;
  if (!pointer) return fail(ANYDEV_ERROR_INVALID_ARGUMENT, "%s: %s is NULL", id, role);
  *region = (struct region){(char *)pointer, size, block_find(device, pointer, size)};
  if (!region->block) {
    if (size <= PTRDIFF_MAX && size <= UINTPTR_MAX - (uintptr_t)pointer) return ANYDEV_OK;
    return fail(ANYDEV_ERROR_INVALID_ARGUMENT, "%s: %s cannot have %zu bytes", id, role, size);
  }
  size_t allocated = block_size_asked(region->block);
  size_t offset = (size_t)(region->address - region->block->address);
  if (allocated == 0) {
    return fail(ANYDEV_ERROR_INVALID_ARGUMENT, "%s: %s (%p) has been freed", id, role, pointer);
  }
  if (offset > allocated || size > allocated - offset) {
    return fail(ANYDEV_ERROR_INVALID_ARGUMENT,
                "%s: %s is out of bounds: %zu bytes at offset %zu of an allocation of %zu", id,
                role, size, offset, allocated);
  }
  return device_require(region_owner(region));
}

HOT_PATH anydev_plugin_span region_driver_span(const struct region *region) {
  const struct slab *slab = region->block->slab;
  size_t offset = (size_t)(region->address - slab->base);
  char *base = slab->driver.address ? slab->driver.address : slab->base;
  return (anydev_plugin_span){slab->device->native,
                              base + offset,
                              slab->driver.handle,
                              offset,
                              region->size,
                              slab->driver.kind,
                              0};
}
