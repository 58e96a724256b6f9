// Each thread's own supply of small free blocks, which it uses without a lock or an atomic
// read-modify-write.
//
// Trimming must still be able to empty another thread's cache. The two sides exclude each other
// with a pair of flags, and the trimmer pays for the barrier on both: see thread_cache_empty_all.
#pragma once

#include "core/memory/size_class.h"
#include "core/memory/slab.h"

struct cache_bin {
  struct block *blocks;
  unsigned room; // how many more it takes; 0 too if it has never been used
};

struct device_cache {
  struct cache_bin bins[KIND_COUNT][SMALL_CLASS_COUNT];
};

struct thread_cache {
  atomic_bool in_use;  // by its thread, which releases its changes when it clears this
  atomic_bool in_trim; // by another, which releases its changes when it clears this
  struct list link;    // in the list of all caches
  struct device_cache *devices[MAX_DEVICES];
};

extern OS_THREAD_LOCAL struct thread_cache *own_cache;

// Returns a bin that is ours until cache_leave, or NULL if there is none to be had just now.
static inline struct cache_bin *cache_enter(struct thread_cache *cache, const anydev_device *device,
                                            anydev_memory_kind kind, unsigned size_class) {
  struct device_cache *device_cache = cache ? cache->devices[device->index] : NULL;
  if (UNLIKELY(!device_cache)) return NULL;
  atomic_store_explicit(&cache->in_use, true, memory_order_relaxed);
  atomic_signal_fence(memory_order_seq_cst);
  if (LIKELY(!atomic_load_explicit(&cache->in_trim, memory_order_acquire))) {
    return &device_cache->bins[kind][size_class];
  }
  atomic_store_explicit(&cache->in_use, false, memory_order_release);
  return NULL;
}

static inline void cache_leave(struct thread_cache *cache) {
  atomic_store_explicit(&cache->in_use, false, memory_order_release);
}

// NULL if the cache has no such block.
static inline struct block *thread_cache_take(const anydev_device *device, anydev_memory_kind kind,
                                              unsigned size_class) {
  struct thread_cache *cache = own_cache;
  struct cache_bin *bin = cache_enter(cache, device, kind, size_class);
  if (UNLIKELY(!bin)) return NULL;
  struct block *block = bin->blocks;
  if (LIKELY(block)) {
    bin->blocks = block->next;
    bin->room++;
  }
  cache_leave(cache);
  return block;
}

// How many blocks of this size a bin holds.
unsigned thread_cache_capacity(size_t block_size);

// Fills an empty bin with one that another thread has shelved, and takes a block. NULL if none has.
struct block *thread_cache_take_shelved(anydev_device *device, anydev_memory_kind kind,
                                        size_t size);

// Puts a chain at the front of its bin, keeps at most half a bin, and gives the pool the rest.
void thread_cache_restock(struct block *chain);

void thread_cache_overflow(struct block *block);

// Takes a small block that no work can be using.
static inline void thread_cache_give(struct block *block) {
  const struct slab *slab = block->slab;
  struct thread_cache *cache = own_cache;
  struct cache_bin *bin = cache_enter(cache, slab->device, slab->kind, slab->size_class);
  bool fits = bin && bin->room;
  if (LIKELY(fits)) {
    block->next = bin->blocks;
    bin->blocks = block;
    bin->room--;
  }
  if (LIKELY(bin)) cache_leave(cache);
  if (UNLIKELY(!fits)) thread_cache_overflow(block);
}

// Returns every thread's cached blocks of one device to its pool.
void thread_cache_empty_all(anydev_device *device);

void thread_cache_at_fork(anydev_plugin_fork_stage stage);
