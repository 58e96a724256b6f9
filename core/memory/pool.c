#include "core/memory/pool.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/list.h"
#include "base/macros.h"
#include "base/os/lock.h"
#include "core/common/error.h"
#include "core/common/locks.h"
#include "core/discovery/device.h"
#include "core/memory/address_map.h"
#include "core/memory/size_class.h"
#include "core/memory/slab.h"
#include "core/memory/stash.h"
#include "core/memory/thread_cache.h"
#include "core/queue/timeline.h"
#include "core/trace/trace.h"

enum {
  MAX_SMALL_SLAB = 2 << 20,
  LARGE_STEP = 2 << 20,   // the most by which a large block is rounded up
  ALWAYS_KEPT = 16 << 20, // of idle slabs, however little is in use
};

struct pool {
  anydev_device *device;
  size_t pressure_limit; // for idle bytes, and for retired ones

  os_mutex lock;
  struct list bins[KIND_COUNT][CLASS_COUNT];           // slabs with a free block, idle ones last
  unsigned slab_counts[KIND_COUNT][SMALL_CLASS_COUNT]; // small slabs grow with their number
  struct list busy_slabs;
  struct list idle_slabs;               // least recently used first
  struct block *retired, **retired_end; // in order of epoch

  // Written under the lock. Read without it only to skip needless work, so they order nothing.
  _Atomic size_t retired_bytes, idle_bytes;

  size_t reserved_bytes, peak_reserved_bytes, peak_busy_bytes;
  size_t device_bytes; // the part of reserved_bytes that counts against the device's memory
  uint64_t driver_allocs, driver_frees;
};

static size_t peek(const _Atomic size_t *counter) {
  return atomic_load_explicit(counter, memory_order_relaxed);
}

static void adjust(_Atomic size_t *counter, size_t added, size_t removed) {
  atomic_store_explicit(counter, peek(counter) + added - removed, memory_order_relaxed);
}

static size_t larger(size_t left, size_t right) {
  return left > right ? left : right;
}

anydev_status pool_create(anydev_device *device, struct pool **pool) {
  struct pool *created = calloc(1, sizeof *created);
  if (!created) return fail_no_memory();
  created->device = device;
  size_t memory = device->info.memory_bytes ? device->info.memory_bytes : (size_t)1 << 30;
  created->pressure_limit = larger(memory / 4, ALWAYS_KEPT);
  os_mutex_init(&created->lock, RANK_TODO);
  for (int kind = 0; kind < KIND_COUNT; kind++) {
    for (int size_class = 0; size_class < CLASS_COUNT; size_class++) {
      list_init(&created->bins[kind][size_class]);
    }
  }
  list_init(&created->busy_slabs);
  list_init(&created->idle_slabs);
  created->retired_end = &created->retired;
  *pool = created;
  return ANYDEV_OK;
}

void pool_at_fork(struct pool *pool, anydev_plugin_fork_stage stage) {
  fork_hold(&pool->lock, stage);
}

// ---- Moving blocks in and out of slabs, under the lock

static struct block *take_blocks(struct pool *pool, struct slab *slab, unsigned count) {
  if (slab->free_count == slab->block_count) {
    list_remove(&slab->use_link);
    list_append(&pool->busy_slabs, &slab->use_link);
    adjust(&pool->idle_bytes, 0, slab->size);
    size_t busy_bytes = pool->reserved_bytes - peek(&pool->idle_bytes);
    pool->peak_busy_bytes = larger(pool->peak_busy_bytes, busy_bytes);
  }
  struct block *chain = slab->free_blocks;
  struct block *last = chain;
  for (slab->free_count--; --count && last->next; slab->free_count--) {
    last = last->next;
  }
  slab->free_blocks = last->next;
  last->next = NULL;
  if (!slab->free_blocks) list_remove(&slab->bin_link);
  return chain;
}

static void make_idle(struct pool *pool, struct slab *slab) {
  list_remove(&slab->bin_link);
  list_append(&pool->bins[slab->kind][slab->size_class], &slab->bin_link);
  list_remove(&slab->use_link);
  list_append(&pool->idle_slabs, &slab->use_link);
  adjust(&pool->idle_bytes, slab->size, 0);
}

static void give_block(struct pool *pool, struct block *block) {
  struct slab *slab = block->slab;
  if (!slab->free_blocks) list_prepend(&pool->bins[slab->kind][slab->size_class], &slab->bin_link);
  block->next = slab->free_blocks;
  slab->free_blocks = block;
  if (++slab->free_count == slab->block_count) make_idle(pool, slab);
}

// Large slabs of one class differ in size, and one from the next class is still a close fit.
static struct slab *find_slab(struct pool *pool, anydev_memory_kind kind, size_t size) {
  unsigned first = size_class_of(size);
  unsigned last = size > SMALL_MAX ? first + 1 : first;
  for (unsigned size_class = first; size_class <= last; size_class++) {
    LIST_FOR_EACH (node, &pool->bins[kind][size_class]) {
      struct slab *slab = CONTAINER_OF(node, struct slab, bin_link);
      if (slab->block_size >= size) return slab;
    }
  }
  return NULL;
}

// Counts a slab in, or with a `sign` of -1 out.
static void account(struct pool *pool, const struct slab *slab, int sign) {
  size_t bytes = (size_t)sign * slab->size;
  pool->reserved_bytes += bytes;
  pool->peak_reserved_bytes = larger(pool->peak_reserved_bytes, pool->reserved_bytes);
  bool has_twin = slab->mirrors && slab->driver.size;
  if (slab->kind != ANYDEV_MEMORY_HOST || has_twin) pool->device_bytes += bytes;
  if (slab->size_class < SMALL_CLASS_COUNT) {
    pool->slab_counts[slab->kind][slab->size_class] += (unsigned)sign;
  }
  *(sign > 0 ? &pool->driver_allocs : &pool->driver_frees) += 1;
  anydev_device *device = pool->device;
  if (trace_is_on())
    trace_count(&device->counters, device->info.id, TRACE_RESERVED, (int64_t)bytes);
}

// ---- Taking blocks back

void pool_give(struct pool *pool, struct block *chain) {
  os_lock(&pool->lock);
  for (struct block *next; chain; chain = next) {
    next = chain->next;
    give_block(pool, chain);
  }
  os_unlock(&pool->lock);
}

void pool_retire(struct pool *pool, struct block *block) {
  os_lock(&pool->lock);
  block->epoch = timeline_epoch(&pool->device->timeline);
  block->next = NULL;
  *pool->retired_end = block;
  pool->retired_end = &block->next;
  adjust(&pool->retired_bytes, block->slab->block_size, 0);
  os_unlock(&pool->lock);
}

static void collect_retired(struct pool *pool) {
  if (!peek(&pool->retired_bytes)) return;
  timeline_advance(pool->device);
  uint64_t settled = timeline_settled(&pool->device->timeline);
  os_lock(&pool->lock);
  while (pool->retired && pool->retired->epoch <= settled) {
    struct block *block = pool->retired;
    pool->retired = block->next;
    adjust(&pool->retired_bytes, 0, block->slab->block_size);
    give_block(pool, block);
  }
  if (!pool->retired) pool->retired_end = &pool->retired;
  os_unlock(&pool->lock);
}

static void release_idle_slabs(struct pool *pool, size_t bytes_to_keep) {
  while (peek(&pool->idle_bytes) > bytes_to_keep && !device_is_detached(pool->device)) {
    os_lock(&pool->lock);
    struct list *node = list_pop(&pool->idle_slabs);
    struct slab *slab = node ? CONTAINER_OF(node, struct slab, use_link) : NULL;
    if (slab) {
      list_remove(&slab->bin_link);
      adjust(&pool->idle_bytes, 0, slab->size);
      account(pool, slab, -1);
    }
    os_unlock(&pool->lock);
    if (slab) slab_destroy(slab);
  }
}

void pool_tidy(struct pool *pool) {
  if (peek(&pool->retired_bytes)) collect_retired(pool);
  if (peek(&pool->idle_bytes) > pool->pressure_limit)
    release_idle_slabs(pool, pool->pressure_limit);
}

void pool_trim(struct pool *pool) {
  uint64_t began = trace_begin();
  stash_empty_all(pool->device);
  thread_cache_empty_all(pool->device);
  collect_retired(pool);
  release_idle_slabs(pool, 0);
  TRACE_END(began, .name = "trim", .device = pool->device->info.id);
}

// ---- Handing blocks out

static bool try_take(struct pool *pool, anydev_memory_kind kind, size_t size, unsigned count,
                     struct block **chain) {
  os_lock(&pool->lock);
  struct slab *slab = find_slab(pool, kind, size);
  if (slab) *chain = take_blocks(pool, slab, count);
  os_unlock(&pool->lock);
  return slab != NULL;
}

struct slab_plan {
  size_t block_size;
  unsigned block_count;
  size_t idle_bytes_to_keep;
};

static struct slab_plan plan_slab(struct pool *pool, anydev_memory_kind kind, size_t size) {
  unsigned size_class = size_class_of(size);
  struct slab_plan plan = {.block_size = size_class_bytes(size_class), .block_count = 1};
  size_t limit = pool->device->info.max_alloc_bytes;
  os_lock(&pool->lock);
  if (size <= SMALL_MAX) {
    unsigned doublings = pool->slab_counts[kind][size_class];
    size_t bytes = doublings < 3 ? (size_t)GRANULE << doublings : MAX_SMALL_SLAB;
    if (bytes + plan.block_size > limit) bytes = GRANULE;
    plan.block_count = (unsigned)((bytes + plan.block_size - 1) / plan.block_size);
  } else {
    size_t stepped = (size + LARGE_STEP - 1) & ~(size_t)(LARGE_STEP - 1);
    if (stepped < plan.block_size) plan.block_size = stepped;
    if (plan.block_size > limit) plan.block_size = size;
  }
  // Idle slabs may take the pool to an eighth above the most that was ever in use.
  size_t busy = pool->reserved_bytes - peek(&pool->idle_bytes) + plan.block_size * plan.block_count;
  size_t peak = larger(pool->peak_busy_bytes, busy);
  plan.idle_bytes_to_keep = larger(peak + peak / 8 - busy, ALWAYS_KEPT);
  os_unlock(&pool->lock);
  return plan;
}

// Many drivers commit memory only when it is touched, and then kill the work or the process.
static anydev_status check_device_room(struct pool *pool, size_t size) {
  const anydev_device_info *info = &pool->device->info;
  os_lock(&pool->lock);
  size_t in_use = pool->device_bytes;
  os_unlock(&pool->lock);
  if (!info->memory_bytes || in_use + size <= info->memory_bytes) return ANYDEV_OK;
  return fail(ANYDEV_ERROR_OUT_OF_MEMORY,
              "%s: out of memory for %zu bytes: %zu of the device's %" PRIu64 " are in use",
              info->id, size, in_use, info->memory_bytes);
}

static anydev_status grow(struct pool *pool, anydev_memory_kind kind, size_t size, unsigned count,
                          struct block **chain) {
  struct slab_plan plan = plan_slab(pool, kind, size);
  release_idle_slabs(pool, plan.idle_bytes_to_keep);
  if (kind != ANYDEV_MEMORY_HOST) TRY(check_device_room(pool, size));
  struct slab *slab;
  TRY(slab_create(pool->device, kind, plan.block_size, plan.block_count, &slab));
  os_lock(&pool->lock);
  account(pool, slab, +1);
  make_idle(pool, slab);
  *chain = take_blocks(pool, slab, count);
  os_unlock(&pool->lock);
  return ANYDEV_OK;
}

static void drain(struct pool *pool) {
  stash_empty_all(pool->device);
  timeline_drain(pool->device);
  collect_retired(pool);
}

anydev_status pool_take(struct pool *pool, anydev_memory_kind kind, size_t size, unsigned count,
                        struct block **chain) {
  if (try_take(pool, kind, size, count, chain)) return ANYDEV_OK;
  collect_retired(pool);
  if (try_take(pool, kind, size, count, chain)) return ANYDEV_OK;
  // Without this, a host that runs ahead of its device could retire any amount of memory.
  if (peek(&pool->retired_bytes) > pool->pressure_limit) {
    drain(pool);
    if (try_take(pool, kind, size, count, chain)) return ANYDEV_OK;
  }
  char *saved = error_save();
  anydev_status status = grow(pool, kind, size, count, chain);
  if (status == ANYDEV_ERROR_OUT_OF_MEMORY) {
    drain(pool);
    pool_trim(pool);
    status =
        try_take(pool, kind, size, count, chain) ? ANYDEV_OK : grow(pool, kind, size, count, chain);
  }
  return error_restore(saved, status);
}

static anydev_status try_twin(struct pool *pool, struct slab *slab) {
  os_lock(&pool->device->mirror_lock);
  bool is_missing = slab->driver.size == 0;
  anydev_status status = is_missing ? check_device_room(pool, slab->size) : ANYDEV_OK;
  if (is_missing && status == ANYDEV_OK) status = slab_create_twin(slab);
  if (is_missing && status == ANYDEV_OK) {
    os_lock(&pool->lock);
    pool->device_bytes += slab->size;
    os_unlock(&pool->lock);
  }
  os_unlock(&pool->device->mirror_lock);
  return status;
}

anydev_status pool_require_twin(struct pool *pool, struct slab *slab) {
  if (slab->kind != ANYDEV_MEMORY_HOST) return ANYDEV_OK;
  char *saved = error_save();
  anydev_status status = try_twin(pool, slab);
  if (status == ANYDEV_ERROR_OUT_OF_MEMORY) {
    drain(pool);
    pool_trim(pool);
    status = try_twin(pool, slab);
  }
  return error_restore(saved, status);
}

// Counts live blocks by looking at them, so that alloc and free have nothing to count.
void pool_get_stats(struct pool *pool, anydev_pool_stats *stats) {
  collect_retired(pool);
  size_t stashed_bytes = stash_bytes_of_all(pool->device);
  os_lock(&pool->lock);
  stats->pending_bytes = peek(&pool->retired_bytes) + stashed_bytes;
  stats->reserved_bytes = pool->reserved_bytes;
  stats->peak_reserved_bytes = pool->peak_reserved_bytes;
  stats->driver_allocs = pool->driver_allocs;
  stats->driver_frees = pool->driver_frees;
  LIST_FOR_EACH (node, &pool->busy_slabs) {
    const struct slab *slab = CONTAINER_OF(node, struct slab, use_link);
    for (unsigned i = 0; i < slab->block_count; i++) {
      size_t size = block_size_asked(&slab->blocks[i]);
      stats->live_count += size != 0;
      stats->live_bytes += size;
    }
  }
  os_unlock(&pool->lock);
}
