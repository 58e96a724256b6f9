#include "core/memory/thread_cache.h"

#include <stdlib.h>

#include "base/numbers.h"
#include "core/common/locks.h"
#include "core/common/thread_exit.h"
#include "core/memory/pool.h"

enum { BIN_BYTES = 256 << 10, MIN_BIN_BLOCKS = 2, MAX_BIN_BLOCKS = 64 };

OS_THREAD_LOCAL struct thread_cache *own_cache;

// Guards the list, and writes to each cache's `devices`.
static os_mutex lock = OS_MUTEX_INIT(RANK_THREAD_CACHES);
static struct list all_caches = {&all_caches, &all_caches};

unsigned thread_cache_capacity(size_t block_size) {
  return (unsigned)MIN(MAX(BIN_BYTES / block_size, MIN_BIN_BLOCKS), MAX_BIN_BLOCKS);
}

static void empty(struct device_cache *cache) {
  for (int kind = 0; cache && kind < KIND_COUNT; kind++) {
    for (int size_class = 0; size_class < SMALL_CLASS_COUNT; size_class++) {
      struct cache_bin *bin = &cache->bins[kind][size_class];
      pool_give(bin->blocks);
      *bin = (struct cache_bin){NULL, 0};
    }
  }
}

static void finish_thread(void) {
  struct thread_cache *cache = own_cache;
  if (!cache) return;
  own_cache = NULL;
  os_lock(&lock);
  list_remove(&cache->link);
  for (int i = 0; i < MAX_DEVICES; i++) {
    empty(cache->devices[i]);
    free(cache->devices[i]);
  }
  os_unlock(&lock);
  free(cache);
}

// If this fails, the thread works straight from the pool.
static void prepare_cache(const anydev_device *device) {
  if (own_cache && own_cache->devices[device->index]) return;
  if (!thread_on_exit(THREAD_MEMORY, finish_thread)) return;
  os_lock(&lock);
  if (!own_cache) {
    own_cache = calloc(1, sizeof *own_cache);
    if (own_cache) list_append(&all_caches, &own_cache->link);
  }
  if (own_cache) own_cache->devices[device->index] = calloc(1, sizeof(struct device_cache));
  os_unlock(&lock);
}

void thread_cache_restock(struct block *chain) {
  const struct slab *slab = chain->slab;
  prepare_cache(slab->device);
  struct cache_bin *bin = cache_enter(own_cache, slab->device, slab->kind, slab->size_class);
  if (bin) {
    struct block **end = &chain;
    while (*end) {
      end = &(*end)->next;
    }
    *end = bin->blocks;
    bin->blocks = chain;
    unsigned capacity = thread_cache_capacity(slab->block_size);
    bin->room = capacity;
    for (end = &bin->blocks; *end && bin->room > capacity / 2; end = &(*end)->next) {
      bin->room--;
    }
    chain = *end;
    *end = NULL;
    cache_leave(own_cache);
  }
  pool_give(chain);
}

// ---- The shelves. Where one thread frees what another allocates, a full bin crosses over as it
// is. Walking it, as the pool would, waits for one cache line after another.

// `block` does not fit in its bin. Returns whether it has taken the place of a full chain.
static bool shelve_bin(struct block *block) {
  const struct slab *slab = block->slab;
  struct cache_bin *bin = cache_enter(own_cache, slab->device, slab->kind, slab->size_class);
  if (!bin) return false;
  _Atomic(struct block *) *shelves = pool_shelves(slab->device, slab->kind, slab->size_class);
  bool is_shelved = false;
  for (int i = 0; i < POOL_SHELVES && bin->blocks && !bin->room && !is_shelved; i++) {
    is_shelved = atomic_compare_exchange_strong(&shelves[i], &(struct block *){NULL}, bin->blocks);
  }
  if (is_shelved) *bin = (struct cache_bin){block, thread_cache_capacity(slab->block_size) - 1};
  cache_leave(own_cache);
  return is_shelved;
}

struct block *thread_cache_take_shelved(anydev_device *device, anydev_memory_kind kind,
                                        size_t size) {
  struct cache_bin *bin = cache_enter(own_cache, device, kind, size_class_of(size));
  if (!bin) return NULL;
  _Atomic(struct block *) *shelves = pool_shelves(device, kind, size_class_of(size));
  struct block *chain = NULL;
  for (int i = 0; i < POOL_SHELVES && !bin->blocks && !chain; i++) {
    chain = atomic_exchange(&shelves[i], NULL);
  }
  if (chain) *bin = (struct cache_bin){chain->next, 1};
  cache_leave(own_cache);
  return chain;
}

static void empty_shelves(anydev_device *device) {
  for (anydev_memory_kind kind = 0; (int)kind < KIND_COUNT; kind++) {
    for (unsigned size_class = 0; size_class < SMALL_CLASS_COUNT; size_class++) {
      for (int i = 0; i < POOL_SHELVES; i++) {
        pool_give(atomic_exchange(&pool_shelves(device, kind, size_class)[i], NULL));
      }
    }
  }
}

void thread_cache_overflow(struct block *block) {
  block->next = NULL;
  if (!shelve_bin(block)) thread_cache_restock(block);
}

// ---- Trimming and forks

static void set_in_trim(bool in_trim) {
  LIST_FOR_EACH (node, &all_caches) {
    atomic_store_explicit(&CONTAINER_OF(node, struct thread_cache, link)->in_trim, in_trim,
                          memory_order_release);
  }
}

// An owner sets in_use and then reads in_trim; we do the opposite. With a barrier on every thread
// between our two steps, at least one side sees the other's flag.
void thread_cache_empty_all(anydev_device *device) {
  os_lock(&lock);
  set_in_trim(true);
  bool is_alone = own_cache && all_caches.next == all_caches.previous;
  bool may_empty_others = !is_alone && os_barrier_all_threads();
  LIST_FOR_EACH (node, &all_caches) {
    struct thread_cache *cache = CONTAINER_OF(node, struct thread_cache, link);
    if (cache != own_cache && !may_empty_others) continue;
    while (atomic_load_explicit(&cache->in_use, memory_order_acquire)) {
      os_yield();
    }
    empty(cache->devices[device->index]);
  }
  set_in_trim(false);
  empty_shelves(device);
  os_unlock(&lock);
}

// The other threads are gone in the child, where a trim can still take their blocks. A cache that
// was being changed is given up, since its owner will never finish.
void thread_cache_at_fork(anydev_plugin_fork_stage stage) {
  if (stage == ANYDEV_PLUGIN_AFTER_FORK_IN_CHILD) {
    for (struct list *node = all_caches.next, *next; node != &all_caches; node = next) {
      next = node->next;
      struct thread_cache *cache = CONTAINER_OF(node, struct thread_cache, link);
      if (atomic_load_explicit(&cache->in_use, memory_order_relaxed)) list_remove(node);
    }
  }
  fork_hold(&lock, stage);
}
