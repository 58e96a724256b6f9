#include "core/memory/pool.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/numbers.h"
#include "core/common/error.h"
#include "core/common/locks.h"
#include "core/memory/address_map.h"
#include "core/memory/size_class.h"

enum {
  MAX_SMALL_SLAB = 2 << 20,
  LARGE_STEP = 2 << 20,   // the most by which a large block is rounded up
  ALWAYS_KEPT = 16 << 20, // of idle slabs, however little is in use
};

struct pool {
  size_t pressure_limit; // for idle bytes, and for retired ones
  os_mutex mirror_lock;
  struct trace_counters counters;
  _Atomic(struct block *) shelves[KIND_COUNT][SMALL_CLASS_COUNT][POOL_SHELVES];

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

static struct pool *pools[MAX_DEVICES];

static size_t peek(const _Atomic size_t *counter) {
  return atomic_load_explicit(counter, memory_order_relaxed);
}

static void adjust(_Atomic size_t *counter, size_t added, size_t removed) {
  atomic_store_explicit(counter, peek(counter) + added - removed, memory_order_relaxed);
}

anydev_status pool_create(anydev_device *device) {
  struct pool *created = calloc(1, sizeof *created);
  if (!created) return fail_no_memory();
  size_t memory = device->info.memory_bytes ? device->info.memory_bytes : (size_t)1 << 30;
  created->pressure_limit = MAX(memory / 4, ALWAYS_KEPT);
  os_mutex_init(&created->lock, RANK_POOL);
  os_mutex_init(&created->mirror_lock, RANK_MIRROR);
  for (int kind = 0; kind < KIND_COUNT; kind++) {
    for (int size_class = 0; size_class < CLASS_COUNT; size_class++) {
      list_init(&created->bins[kind][size_class]);
    }
  }
  list_init(&created->busy_slabs);
  list_init(&created->idle_slabs);
  created->retired_end = &created->retired;
  pools[device->index] = created;
  return ANYDEV_OK;
}

_Atomic(struct block *) *pool_shelves(const anydev_device *device, anydev_memory_kind kind,
                                      unsigned size_class) {
  return pools[device->index]->shelves[kind][size_class];
}

os_mutex *pool_mirror_lock(const anydev_device *device) {
  return &pools[device->index]->mirror_lock;
}

SLOW_PATH void pool_trace(const anydev_device *device, enum trace_counter counter, int64_t change) {
  trace_count(&pools[device->index]->counters, device->info.id, counter, change);
}

void pool_at_fork(anydev_device *device, anydev_plugin_fork_stage stage) {
  fork_hold(&pools[device->index]->lock, stage);
}

// ---- Moving blocks in and out of slabs, under the lock

static struct block *take_blocks(struct pool *pool, struct slab *slab, unsigned count) {
  assert(os_holds_lock(&pool->lock) && slab->free_count > 0 && count > 0);
  if (slab->free_count == slab->block_count) {
    list_remove(&slab->use_link);
    list_append(&pool->busy_slabs, &slab->use_link);
    adjust(&pool->idle_bytes, 0, slab->size);
    size_t busy_bytes = pool->reserved_bytes - peek(&pool->idle_bytes);
    pool->peak_busy_bytes = MAX(pool->peak_busy_bytes, busy_bytes);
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
  if (!slab_is_outdated(slab))
    list_append(&pool->bins[slab->kind][slab->size_class], &slab->bin_link);
  list_remove(&slab->use_link);
  list_append(&pool->idle_slabs, &slab->use_link);
  adjust(&pool->idle_bytes, slab->size, 0);
}

static void give_block(struct pool *pool, struct block *block) {
  struct slab *slab = block->slab;
  assert(os_holds_lock(&pool->lock) && pool == pools[slab->device->index]);
  assert(block_size_asked(block) == 0 && slab->free_count < slab->block_count);
  if (!slab->free_blocks && !slab_is_outdated(slab))
    list_prepend(&pool->bins[slab->kind][slab->size_class], &slab->bin_link);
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
  pool->peak_reserved_bytes = MAX(pool->peak_reserved_bytes, pool->reserved_bytes);
  bool has_device_copy = slab->mirrors && slab->driver.size;
  bool is_on_device = slab->kind != ANYDEV_MEMORY_HOST || has_device_copy;
  if (is_on_device && !slab_is_outdated(slab)) pool->device_bytes += bytes;
  if (slab->size_class < SMALL_CLASS_COUNT) {
    pool->slab_counts[slab->kind][slab->size_class] += (unsigned)sign;
  }
  *(sign > 0 ? &pool->driver_allocs : &pool->driver_frees) += 1;
  if (trace_is_on()) pool_trace(slab->device, TRACE_RESERVED, (int64_t)bytes);
}

// ---- Taking blocks back

void pool_give(struct block *chain) {
  if (!chain) return;
  struct pool *pool = pools[chain->slab->device->index];
  os_lock(&pool->lock);
  for (struct block *next; chain; chain = next) {
    next = chain->next;
    give_block(pool, chain);
  }
  os_unlock(&pool->lock);
}

void pool_retire(struct block *block) {
  struct pool *pool = pools[block->slab->device->index];
  os_lock(&pool->lock);
  block->epoch = timeline_epoch(block->slab->timeline);
  block->next = NULL;
  *pool->retired_end = block;
  pool->retired_end = &block->next;
  adjust(&pool->retired_bytes, block->slab->block_size, 0);
  os_unlock(&pool->lock);
}

void pool_collect(anydev_device *device) {
  struct pool *pool = pools[device->index];
  if (!peek(&pool->retired_bytes)) return;
  timeline_advance(device);
  uint64_t settled = timeline_settled(timeline_of(device));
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

bool pool_has_backlog(const anydev_device *device) {
  const struct pool *pool = pools[device->index];
  return peek(&pool->retired_bytes) > pool->pressure_limit;
}

void pool_release_idle(anydev_device *device, size_t bytes_to_keep) {
  struct pool *pool = pools[device->index];
  while (peek(&pool->idle_bytes) > bytes_to_keep && !device_is_detached(device)) {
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

void pool_tidy(anydev_device *device) {
  const struct pool *pool = pools[device->index];
  if (peek(&pool->retired_bytes)) pool_collect(device);
  if (peek(&pool->idle_bytes) > pool->pressure_limit)
    pool_release_idle(device, pool->pressure_limit);
}

// ---- Resets

static void write_off(struct pool *pool, struct slab *slab) {
  if (slab->kind != ANYDEV_MEMORY_DEVICE || slab_is_outdated(slab)) return;
  atomic_store_explicit(&slab->is_outdated, true, memory_order_relaxed);
  list_remove(&slab->bin_link);
  pool->device_bytes -= slab->size;
}

void pool_write_off(const anydev_device *device) {
  struct pool *pool = pools[device->index];
  struct list *lists[] = {&pool->busy_slabs, &pool->idle_slabs};
  os_lock(&pool->lock);
  for (size_t i = 0; i < COUNT_OF(lists); i++) {
    LIST_FOR_EACH (node, lists[i]) {
      write_off(pool, CONTAINER_OF(node, struct slab, use_link));
    }
  }
  os_unlock(&pool->lock);
}

// ---- Handing blocks out

struct block *pool_take(const anydev_device *device, anydev_memory_kind kind, size_t size,
                        unsigned count) {
  assert(size > 0 && size % device->alignment == 0);
  struct pool *pool = pools[device->index];
  os_lock(&pool->lock);
  struct slab *slab = find_slab(pool, kind, size);
  struct block *chain = slab ? take_blocks(pool, slab, count) : NULL;
  os_unlock(&pool->lock);
  return chain;
}

struct slab_plan {
  size_t block_size;
  unsigned block_count;
  size_t idle_bytes_to_keep;
};

static struct slab_plan plan_slab(const anydev_device *device, anydev_memory_kind kind,
                                  size_t size) {
  struct pool *pool = pools[device->index];
  unsigned size_class = size_class_of(size);
  struct slab_plan plan = {.block_size = size_class_bytes(size_class), .block_count = 1};
  size_t limit = device->info.max_alloc_bytes;
  os_lock(&pool->lock);
  if (size <= SMALL_MAX) {
    unsigned doublings = pool->slab_counts[kind][size_class];
    size_t bytes = doublings < 3 ? (size_t)GRANULE << doublings : MAX_SMALL_SLAB;
    if (bytes + plan.block_size > limit) bytes = GRANULE;
    plan.block_count = (unsigned)divide_up(bytes, plan.block_size);
  } else {
    size_t stepped = round_up(size, LARGE_STEP);
    if (stepped < plan.block_size) plan.block_size = stepped;
    if (plan.block_size > limit) plan.block_size = size;
  }
  // Idle slabs may take the pool to an eighth above the most that was ever in use.
  size_t busy = pool->reserved_bytes - peek(&pool->idle_bytes) + plan.block_size * plan.block_count;
  size_t peak = MAX(pool->peak_busy_bytes, busy);
  plan.idle_bytes_to_keep = MAX(peak + peak / 8 - busy, ALWAYS_KEPT);
  os_unlock(&pool->lock);
  return plan;
}

// Many drivers commit memory only when it is touched, and then kill the work or the process.
static anydev_status check_device_room(const anydev_device *device, size_t size) {
  struct pool *pool = pools[device->index];
  const anydev_device_info *info = &device->info;
  os_lock(&pool->lock);
  size_t in_use = pool->device_bytes;
  os_unlock(&pool->lock);
  if (!info->memory_bytes || in_use + size <= info->memory_bytes) return ANYDEV_OK;
  return fail(ANYDEV_ERROR_OUT_OF_MEMORY,
              "%s: out of memory for %zu bytes: %zu of the device's %" PRIu64 " are in use",
              info->id, size, in_use, info->memory_bytes);
}

anydev_status pool_grow(anydev_device *device, anydev_memory_kind kind, size_t size, unsigned count,
                        struct block **chain) {
  struct pool *pool = pools[device->index];
  struct slab_plan plan = plan_slab(device, kind, size);
  pool_release_idle(device, plan.idle_bytes_to_keep);
  if (kind != ANYDEV_MEMORY_HOST) TRY(check_device_room(device, size));
  unsigned generation = device_generation(device);
  struct slab *slab;
  TRY(slab_create(device, kind, plan.block_size, plan.block_count, &slab));
  os_lock(&pool->lock);
  account(pool, slab, +1);
  make_idle(pool, slab);
  *chain = take_blocks(pool, slab, count);
  if (device_generation(device) != generation) write_off(pool, slab);
  os_unlock(&pool->lock);
  return ANYDEV_OK;
}

static anydev_status add_device_copy(struct pool *pool, struct slab *slab) {
  TRY(check_device_room(slab->device, slab->size));
  TRY(slab_create_device_copy(slab));
  os_lock(&pool->lock);
  pool->device_bytes += slab->size;
  os_unlock(&pool->lock);
  return ANYDEV_OK;
}

anydev_status pool_add_device_copy(struct slab *slab) {
  struct pool *pool = pools[slab->device->index];
  os_lock(&pool->mirror_lock);
  anydev_status status = slab->driver.size ? ANYDEV_OK : add_device_copy(pool, slab);
  os_unlock(&pool->mirror_lock);
  return status;
}

// Counts live blocks by looking at them, so that alloc and free have nothing to count.
void pool_get_stats(anydev_device *device, anydev_pool_stats *stats) {
  struct pool *pool = pools[device->index];
  pool_collect(device);
  os_lock(&pool->lock);
  stats->pending_bytes = peek(&pool->retired_bytes);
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
