// A range of memory that a command names, checked against the allocation that holds it.
#ifndef ANYDEV_CORE_MEMORY_REGION_H
#define ANYDEV_CORE_MEMORY_REGION_H

#include "core/memory/slab.h"

struct region {
  char *address;
  size_t size;
  struct block *block; // NULL for plain memory, which anydev did not allocate
};

// `size` is above 0. `role` names the range in messages, as in "the copy's source".
anydev_status region_resolve(const anydev_device *device, const char *role, const void *pointer,
                             size_t size, struct region *region);

// NULL for plain memory.
static inline anydev_device *region_owner(const struct region *region) {
  return region->block ? region->block->slab->device : NULL;
}

static inline bool region_is_emulated(const struct region *region) {
  return region->block && region->block->slab->mirrors;
}

static inline bool region_is_host_accessible(const struct region *region) {
  return !region->block || region->block->slab->flags & ANYDEV_POINTER_HOST_ACCESSIBLE;
}

static inline bool host_can_read(const void *pointer) {
  return region_is_host_accessible(&(struct region){.block = block_find(NULL, pointer, 1)});
}

// The region as its owner's driver knows it. For emulated memory, that is its twin.
anydev_plugin_span region_driver_span(const struct region *region);

static inline anydev_plugin_span region_host_span(const struct region *region) {
  return (anydev_plugin_span){
      .address = region->address, .size = region->size, .kind = ANYDEV_MEMORY_HOST};
}

#endif
