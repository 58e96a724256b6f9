// Finding the allocation that holds an address, and checking a command's range against it.
#pragma once

#include "core/memory/address_map.h"
#include "core/memory/import_table.h"

// The block, live or not, that holds an address. NULL if the address is not in any pool.
static inline struct block *block_find_pooled(const void *pointer) {
  struct slab *slab = address_map_find(pointer);
  if (!slab) return NULL;
  uint64_t offset = (uintptr_t)pointer - (uintptr_t)slab->base;
  return &slab->blocks[offset * slab->reciprocal >> RECIPROCAL_BITS];
}

// The same for memory that is pooled or imported. `device` and `size` choose among imports.
static inline struct block *block_find(const anydev_device *device, const void *pointer,
                                       size_t size) {
  struct block *block = block_find_pooled(pointer);
  return block ? block : import_find(device, pointer, size);
}

struct region {
  char *address;
  size_t size;
  struct block *block; // NULL for plain memory, which anydev did not allocate
};

// `size` is above 0. `role` names the range in messages, as in "the copy's source".
anydev_status region_resolve(const anydev_device *device, const char *role, const void *pointer,
                             size_t size, struct region *region);

// The start of memory that the core has just allocated for itself.
static inline struct region region_of_own(void *pointer, size_t size) {
  return (struct region){pointer, size, block_find_pooled(pointer)};
}

static inline struct region region_part(const struct region *region, size_t offset, size_t size) {
  return (struct region){region->address + offset, size, region->block};
}

// NULL for plain memory.
static inline anydev_device *region_owner(const struct region *region) {
  return region->block ? region->block->slab->device : NULL;
}

static inline bool region_is_emulated(const struct region *region) {
  return region->block && region->block->slab->mirrors;
}

// Whether the device's plugin allocated or imported the memory itself.
static inline bool region_is_own(const struct region *region, const anydev_device *device) {
  return region_owner(region) == device && !region_is_emulated(region);
}

static inline bool region_is_host_accessible(const struct region *region) {
  return !region->block || region->block->slab->flags & ANYDEV_POINTER_HOST_ACCESSIBLE;
}

static inline bool host_can_read(const void *pointer) {
  return region_is_host_accessible(&(struct region){.block = block_find(NULL, pointer, 1)});
}

// The region as its owner's driver knows it. For emulated memory, that is its device copy.
anydev_plugin_span region_driver_span(const struct region *region);

static inline anydev_plugin_span region_host_span(const struct region *region) {
  return (anydev_plugin_span){
      .address = region->address, .size = region->size, .kind = ANYDEV_MEMORY_HOST};
}
