// The public memory functions.
#include "core/memory/memory.h"

#include <inttypes.h>

#include "base/numbers.h"
#include "core/common/sized.h"
#include "core/device/current.h"
#include "core/memory/import.h"
#include "core/memory/pool.h"
#include "core/memory/region.h"
#include "core/memory/supply.h"
#include "core/memory/thread_cache.h"

// The epoch of a block that earlier work may be using. No device ever reaches it.
static const uint64_t EPOCH_INHERITED = UINT64_MAX;

// It has a result so that calling it can be the last thing that an alloc does.
static SLOW_PATH anydev_status count_live(const struct block *block, int64_t change) {
  pool_trace(block->slab->device, TRACE_LIVE, change);
  return ANYDEV_OK;
}

static anydev_status hand_out(struct block *block, size_t size, uint64_t epoch, void **pointer) {
  assert(block_size_asked(block) == 0 && size <= block->slab->block_size);
  block->epoch = epoch;
  atomic_store_explicit(&block->size, size, memory_order_relaxed);
  *pointer = block->address;
  return trace_is_on() ? count_live(block, (int64_t)size) : ANYDEV_OK;
}

static void give_back(struct block *block) {
  block->next = NULL;
  pool_give(block);
}

// For a free block, which the pool takes back if it is not.
static inline bool is_usable(struct block *block) {
  if (LIKELY(!slab_is_outdated(block->slab))) return true;
  give_back(block);
  return false;
}

static anydev_status check_request(anydev_device *device, anydev_memory_kind kind, size_t size,
                                   void **pointer) {
  if (!pointer) return fail(ANYDEV_ERROR_INVALID_ARGUMENT, "anydev_alloc: pointer is NULL");
  *pointer = NULL;
  if (!device) return fail_null_handle("anydev_alloc", "device");
  if ((unsigned)kind >= KIND_COUNT) {
    return fail(ANYDEV_ERROR_INVALID_ARGUMENT, "%d is not a kind of memory", (int)kind);
  }
  if (size > device->info.max_alloc_bytes) {
    return fail(ANYDEV_ERROR_TOO_LARGE,
                "%s: %zu bytes is above the device's limit of %" PRIu64 " for one allocation",
                device->info.id, size, device->info.max_alloc_bytes);
  }
  return device_require(device);
}

static SLOW_PATH anydev_status alloc_from_pool(anydev_device *device, anydev_memory_kind kind,
                                               size_t size, void **pointer) {
  TRY(check_request(device, kind, size, pointer));
  if (size == 0) return ANYDEV_OK;
  struct block *block;
  do {
    TRY(supply_block(device, kind, round_up(size, device->alignment), &block));
  } while (!is_usable(block));
  return hand_out(block, size, timeline_epoch(block->slab->timeline), pointer);
}

// Apart, so that the usual path needs no frame.
static SLOW_PATH anydev_status alloc_another(struct block *outdated, size_t size, void **pointer) {
  anydev_device *device = outdated->slab->device;
  give_back(outdated);
  return alloc_from_pool(device, ANYDEV_MEMORY_DEVICE, size, pointer);
}

anydev_status anydev_alloc(anydev_device *device, anydev_memory_kind kind, size_t size,
                           void **pointer) {
  if (LIKELY(device && pointer && (unsigned)kind < KIND_COUNT && size - 1 < SMALL_MAX &&
             atomic_load_explicit(&device->state, memory_order_relaxed) == DEVICE_OPEN)) {
    struct block *block =
        thread_cache_take(device, kind, size_class_of(round_up(size, device->alignment)));
    if (UNLIKELY(block && slab_is_outdated(block->slab)))
      return alloc_another(block, size, pointer);
    if (LIKELY(block)) return hand_out(block, size, timeline_epoch(block->slab->timeline), pointer);
  }
  return alloc_from_pool(device, kind, size, pointer);
}

anydev_status memory_alloc_in_order(struct stash *stash, anydev_memory_kind kind, size_t size,
                                    void **pointer) {
  anydev_device *device = stash->device;
  TRY(check_request(device, kind, size, pointer));
  struct block *block = size ? stash_take(stash, kind, round_up(size, device->alignment)) : NULL;
  if (block && is_usable(block)) return hand_out(block, size, EPOCH_INHERITED, pointer);
  return anydev_alloc(device, kind, size, pointer);
}

static anydev_status reject_other_device(const anydev_device *device, const struct block *block,
                                         const void *pointer) {
  return fail(ANYDEV_ERROR_INVALID_ARGUMENT, "%s: cannot free %p in queue order: it belongs to %s",
              device->info.id, pointer, block->slab->device->info.id);
}

// `device` is the queue's, or NULL.
static SLOW_PATH anydev_status free_import_or_reject(const anydev_device *device,
                                                     const void *pointer) {
  if (import_free(device, pointer)) return ANYDEV_OK;
  const struct block *block = block_find(device, pointer, 1);
  if (block && device && block->slab->device != device) {
    return reject_other_device(device, block, pointer);
  }
  if (block && block->address != pointer && block_size_asked(block)) {
    return fail(ANYDEV_ERROR_INVALID_ARGUMENT,
                "%s: cannot free %p: it is %zu bytes inside the allocation at %p",
                block->slab->device->info.id, pointer,
                (size_t)((const char *)pointer - block->address), (void *)block->address);
  }
  return fail(
      ANYDEV_ERROR_INVALID_ARGUMENT, "cannot free %p: %s", pointer,
      block ? "it was already freed" : "anydev did not allocate it, or it was already freed");
}

// Ends the application's hold on a block, if `pointer` is the start of a live one.
static inline bool take_back(struct block *block, const void *pointer) {
  if (!block || block->address != pointer) return false;
  size_t size = atomic_exchange_explicit(&block->size, 0, memory_order_relaxed);
  if (trace_is_on() && size) count_live(block, -(int64_t)size);
  return size != 0;
}

// Work can name a block only if it was submitted while the block was live, and has not finished.
static inline bool may_be_in_use(const struct block *block) {
  return timeline_is_busy_since(block->slab->timeline, block->epoch);
}

static inline void release(struct block *block) {
  if (may_be_in_use(block)) {
    pool_retire(block);
  } else if (LIKELY(block->slab->size_class < SMALL_CLASS_COUNT)) {
    thread_cache_give(block);
  } else {
    give_back(block);
  }
}

anydev_status anydev_free(void *pointer) {
  if (!pointer) return ANYDEV_OK;
  struct block *block = block_find_pooled(pointer);
  if (UNLIKELY(!take_back(block, pointer))) return free_import_or_reject(NULL, pointer);
  if (!block_leave_to_holders(block)) release(block);
  return ANYDEV_OK;
}

anydev_status memory_free_in_order(struct stash *stash, void *pointer) {
  if (!pointer) return ANYDEV_OK;
  struct block *block = block_find_pooled(pointer);
  if (block && block->slab->device != stash->device) {
    return reject_other_device(stash->device, block, pointer);
  }
  if (!take_back(block, pointer)) return free_import_or_reject(stash->device, pointer);
  if (block_leave_to_holders(block)) return ANYDEV_OK;
  // Emulated memory may yet be written back, with the size of its old allocation.
  if (may_be_in_use(block) && !block->slab->mirrors && !device_is_detached(stash->device)) {
    stash_give(stash, block);
  } else {
    release(block);
  }
  return ANYDEV_OK;
}

void memory_hold(struct block *block) {
  struct mirror *mirror = block_mirror(block);
  size_t size = block_size_asked(block);
  if (mirror) atomic_store_explicit(&mirror->held_size, size, memory_order_relaxed);
  atomic_fetch_add_explicit(&block->holds, 1, memory_order_relaxed);
}

void memory_drop_hold(struct block *block) {
  unsigned holds = atomic_fetch_sub_explicit(&block->holds, 1, memory_order_acq_rel);
  if (holds != BLOCK_ORPHANED + 1) return;
  atomic_store_explicit(&block->holds, 0, memory_order_relaxed);
  if (block->slab->import) {
    import_end(block->slab->import);
  } else {
    release(block);
  }
}

static inline anydev_status describe(const struct block *block, const void *pointer,
                                     anydev_pointer_info *info) {
  size_t size = block ? block_size_asked(block) : 0;
  if (UNLIKELY(!block || (size_t)((const char *)pointer - block->address) >= size)) {
    *info = (anydev_pointer_info){.device = NULL};
    return fail(ANYDEV_ERROR_INVALID_ARGUMENT, "%p is not inside a live allocation", pointer);
  }
  const struct slab *slab = block->slab;
  *info = (anydev_pointer_info){slab->device, slab->kind, slab->flags, block->address, size};
  return ANYDEV_OK;
}

anydev_status memory_query(const anydev_device *device, const void *pointer,
                           anydev_pointer_info *info) {
  return describe(block_find(device, pointer, 1), pointer, info);
}

// A query about plain memory must not start the library, as asking for the current device would.
static SLOW_PATH anydev_status query_import(const void *pointer, anydev_pointer_info *info) {
  if (!import_find(NULL, pointer, 1)) return describe(NULL, pointer, info);
  return memory_query(anydev_get_device(), pointer, info);
}

anydev_status anydev_pointer_query(const void *pointer, anydev_pointer_info *info) {
  if (!info) return fail_null("info");
  const struct block *block = block_find_pooled(pointer);
  return LIKELY(block) ? describe(block, pointer, info) : query_import(pointer, info);
}

anydev_status anydev_pool_get_stats(anydev_device *device, anydev_pool_stats *stats) {
  REQUIRE_HANDLE(device);
  REQUIRE_SIZED(stats);
  anydev_pool_stats known = {.struct_size = sizeof known};
  if (device_was_opened(device)) {
    pool_get_stats(device, &known);
    known.pending_bytes += stashes_bytes(device);
  }
  sized_write(stats, &known);
  return ANYDEV_OK;
}

anydev_status anydev_pool_trim(anydev_device *device) {
  REQUIRE_HANDLE(device);
  if (!device_was_opened(device)) return ANYDEV_OK;
  timeline_advance(device);
  supply_trim(device);
  return device_is_detached(device) ? device_require(device) : ANYDEV_OK;
}
