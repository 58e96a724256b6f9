#include "core/memory/supply.h"

#include "core/common/error.h"
#include "core/memory/pool.h"
#include "core/memory/stash.h"
#include "core/memory/thread_cache.h"

void supply_trim(anydev_device *device) {
  uint64_t began = trace_begin();
  stashes_empty(device);
  thread_cache_empty_all(device);
  pool_collect(device);
  pool_release_idle(device, 0);
  TRACE_END(began, .name = "trim", .device = device->info.id);
}

static void wait_for_freed_blocks(anydev_device *device) {
  stashes_empty(device);
  timeline_drain(device);
  pool_collect(device);
}

static anydev_status take_or_grow(anydev_device *device, anydev_memory_kind kind, size_t size,
                                  unsigned count, struct block **chain) {
  if ((*chain = pool_take(device, kind, size, count))) return ANYDEV_OK;
  pool_collect(device);
  if ((*chain = pool_take(device, kind, size, count))) return ANYDEV_OK;

  // Without this, a host that runs ahead of its device could retire any amount of memory.
  if (pool_has_backlog(device)) {
    wait_for_freed_blocks(device);
    if ((*chain = pool_take(device, kind, size, count))) return ANYDEV_OK;
  }

  char *saved = error_save();
  anydev_status status = pool_grow(device, kind, size, count, chain);
  if (status == ANYDEV_ERROR_OUT_OF_MEMORY) {
    wait_for_freed_blocks(device);
    supply_trim(device);
    *chain = pool_take(device, kind, size, count);
    status = *chain ? ANYDEV_OK : pool_grow(device, kind, size, count, chain);
  }
  return error_restore(saved, status);
}

anydev_status supply_block(anydev_device *device, anydev_memory_kind kind, size_t size,
                           struct block **block) {
  if (size > SMALL_MAX) return take_or_grow(device, kind, size, 1, block);
  *block = thread_cache_take_shelved(device, kind, size);
  if (*block) return ANYDEV_OK;
  TRY(take_or_grow(device, kind, size, thread_cache_capacity(size) / 2, block));
  if ((*block)->next) thread_cache_restock((*block)->next);
  return ANYDEV_OK;
}

anydev_status supply_device_copy(struct slab *slab) {
  if (slab->kind != ANYDEV_MEMORY_HOST) return ANYDEV_OK;
  char *saved = error_save();
  anydev_status status = pool_add_device_copy(slab);
  if (status == ANYDEV_ERROR_OUT_OF_MEMORY) {
    wait_for_freed_blocks(slab->device);
    supply_trim(slab->device);
    status = pool_add_device_copy(slab);
  }
  return error_restore(saved, status);
}
