#include "core/memory/slab.h"

#include <stdlib.h>

#include "base/os/memory.h"
#include "core/common/error.h"
#include "core/isolation/renewed.h"
#include "core/memory/address_map.h"
#include "core/memory/size_class.h"
#include "core/trace/trace.h"

static bool is_emulated(const anydev_device *device, anydev_memory_kind kind) {
  if (kind == ANYDEV_MEMORY_HOST) return !device->info.has_native_host;
  return kind == ANYDEV_MEMORY_SHARED && !device->info.has_native_shared;
}

static anydev_status alloc_from_driver(const struct slab *slab, anydev_memory_kind kind,
                                       unsigned flags, anydev_plugin_memory *result) {
  anydev_device *device = slab->device;
  anydev_plugin_memory memory = {sizeof memory, slab->size, kind, .flags = flags};
  uint64_t began = trace_begin();
  anydev_status status = CALL_SLOT(device, alloc, device->native, device->alignment, &memory);
  TRACE_END(began, .name = "driver alloc", .device = device->info.id, .unit = "bytes",
            .amount = slab->size);
  TRY(device_result(device, status));
  if ((uintptr_t)memory.address % device->alignment == 0) {
    *result = memory;
    return ANYDEV_OK;
  }
  CALL_VOID_SLOT(device, free, device->native, &memory);
  return fail(ANYDEV_ERROR_BACKEND, "%s: the plugin returned %p, which is not aligned to %zu bytes",
              device->info.id, memory.address, device->alignment);
}

static anydev_status map_host_range(struct slab *slab, bool accessible) {
  slab->base = os_map(slab->size, slab->device->alignment, accessible);
  if (slab->base) return ANYDEV_OK;
  return fail(ANYDEV_ERROR_OUT_OF_MEMORY, "%s: cannot map %zu bytes of host memory",
              slab->device->info.id, slab->size);
}

anydev_status slab_create_device_copy(struct slab *slab) {
  assert(slab->mirrors && slab->driver.size == 0);
  unsigned flags = slab->device->info.is_isolated ? MEMORY_IS_RENEWED : 0;
  return alloc_from_driver(slab, ANYDEV_MEMORY_DEVICE, flags, &slab->driver);
}

static bool try_to_pin(struct slab *slab) {
  if (!(slab->device->table->flags & ANYDEV_PLUGIN_PINS_HOST_MEMORY)) return false;
  char *saved = error_save();
  alloc_from_driver(slab, ANYDEV_MEMORY_HOST, 0, &slab->pinned);
  error_restore(saved, ANYDEV_OK);
  slab->base = slab->pinned.address;
  return slab->base != NULL;
}

static anydev_status acquire_emulated(struct slab *slab) {
  slab->flags = ANYDEV_POINTER_HOST_ACCESSIBLE;
  slab->mirrors = calloc(slab->block_count, sizeof *slab->mirrors);
  if (!slab->mirrors) return fail_no_memory();
  // Host memory that is only ever copied from and to needs no device copy.
  if (slab->kind == ANYDEV_MEMORY_SHARED) TRY(slab_create_device_copy(slab));
  // A worker reaches only the host memory that it was given.
  bool should_pin = slab->kind == ANYDEV_MEMORY_HOST || slab->device->info.is_isolated;
  if (should_pin && try_to_pin(slab)) return ANYDEV_OK;
  return map_host_range(slab, true);
}

anydev_status slab_adopt_driver_memory(struct slab *slab) {
  bool is_device_memory = slab->kind == ANYDEV_MEMORY_DEVICE;
  if (!slab->driver.address) {
    if (is_device_memory) return map_host_range(slab, false);
    return fail(ANYDEV_ERROR_BACKEND,
                "%s: the plugin returned no address for host or shared memory",
                slab->device->info.id);
  }
  slab->base = slab->driver.address;
  if (!(slab->device->table->flags & ANYDEV_PLUGIN_MAPS_MEMORY))
    slab->flags = ANYDEV_POINTER_NATIVE;
  if (!is_device_memory || slab->driver.flags & ANYDEV_POINTER_HOST_ACCESSIBLE) {
    slab->flags |= ANYDEV_POINTER_HOST_ACCESSIBLE;
  }
  return ANYDEV_OK;
}

void slab_unmap(struct slab *slab) {
  if (slab->base && slab->base != slab->driver.address) os_unmap(slab->base, slab->size);
}

static anydev_status acquire_native(struct slab *slab) {
  TRY(alloc_from_driver(slab, slab->kind, 0, &slab->driver));
  return slab_adopt_driver_memory(slab);
}

static void cut_into_blocks(struct slab *slab) {
  if (slab->block_count > 1) {
    // Within this bound the reciprocal gives exact quotients.
    assert((uint64_t)slab->size * slab->block_size < (uint64_t)1 << RECIPROCAL_BITS);
    slab->reciprocal = (((uint64_t)1 << RECIPROCAL_BITS) + slab->block_size - 1) / slab->block_size;
  }
  for (unsigned i = slab->block_count; i-- > 0;) {
    struct block *block = &slab->blocks[i];
    block->slab = slab;
    block->address = slab->base + i * slab->block_size;
    block->next = slab->free_blocks;
    slab->free_blocks = block;
  }
  slab->free_count = slab->block_count;
}

static anydev_status acquire(struct slab *slab) {
  TRY(is_emulated(slab->device, slab->kind) ? acquire_emulated(slab) : acquire_native(slab));
  cut_into_blocks(slab);
  enum map_result result = address_map_insert(slab->base, slab->size, slab);
  if (result == MAP_NO_MEMORY) return fail_no_memory();
  if (result == MAP_INSERTED) return ANYDEV_OK;
  return fail(ANYDEV_ERROR_BACKEND, "%s: the driver returned %p, which overlaps other memory",
              slab->device->info.id, (void *)slab->base);
}

static void free_in_driver(anydev_device *device, const anydev_plugin_memory *memory) {
  uint64_t began = trace_begin();
  CALL_VOID_SLOT(device, free, device->native, memory);
  TRACE_END(began, .name = "driver free", .device = device->info.id, .unit = "bytes",
            .amount = memory->size);
}

static void release(struct slab *slab) {
  for (unsigned i = 0; slab->mirrors && i < slab->block_count; i++) {
    anydev_queue *queue = slab->mirrors[i].queue;
    if (queue) slab->timeline->ops->forget_queue(queue);
  }
  if (!slab->pinned.address) slab_unmap(slab);
  if (slab->pinned.size) free_in_driver(slab->device, &slab->pinned);
  if (slab->driver.size) free_in_driver(slab->device, &slab->driver);
  free(slab->mirrors);
  free(slab);
}

anydev_status slab_create(anydev_device *device, anydev_memory_kind kind, size_t block_size,
                          unsigned block_count, struct slab **slab) {
  struct slab *created = calloc(1, sizeof *created + block_count * sizeof(struct block));
  if (!created) return fail_no_memory();
  created->device = device;
  created->timeline = timeline_of(device);
  created->kind = kind;
  created->size_class = size_class_of(block_size);
  created->block_size = block_size;
  created->block_count = block_count;
  created->size = block_size * block_count;
  list_init(&created->bin_link);
  list_init(&created->use_link);
  anydev_status status = acquire(created);
  if (status != ANYDEV_OK) {
    release(created);
    return status;
  }
  *slab = created;
  return ANYDEV_OK;
}

void slab_destroy(struct slab *slab) {
  assert(slab->free_count == slab->block_count);
  // First, because the addresses are anybody's once the driver has them back.
  address_map_remove(slab->base, slab->size);
  release(slab);
}
