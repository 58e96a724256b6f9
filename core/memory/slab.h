// A slab is one allocation from a driver, cut into equal blocks. All bookkeeping is kept apart
// from the memory itself, which the host may be unable to touch.
#pragma once

#include "core/memory/timeline.h"

struct block {
  // The size that the application asked for, or 0 if it does not hold the block. Free takes it by
  // exchange, so that only one of two racing frees wins. It orders nothing: an application that
  // passes a pointer between threads has synchronised them itself.
  _Atomic size_t size;
  uint64_t epoch; // the device's, when the block was allocated or, once retired, freed
  struct block *next;
  struct slab *slab;
  char *address;

  // How many recordings name it, plus BLOCK_ORPHANED once it is freed. Changes acquire and release,
  // so that whoever ends the block sees what the others did with it.
  atomic_uint holds;
};

enum { BLOCK_ORPHANED = 1 << 30 };

// Which queue has a block of emulated memory, and whether its device copy is the current one. The
// queues keep it up to date (queue/mirror.h).
struct mirror {
  // Under the device's mirror lock.
  anydev_queue *queue; // the last to name the block; it may have been destroyed since
  uint64_t last_use;   // the position of that command in it

  _Atomic size_t held_size; // for recordings, which outlast a free; it orders nothing

  // Under that queue's lock. The size is 0 unless the block is checked out.
  struct block *block;
  size_t checked_out_size;
  struct mirror *next; // in the queue's list of those that are
};

enum { RECIPROCAL_BITS = 40 };

struct slab {
  char *base;
  uint64_t reciprocal; // offset * reciprocal >> RECIPROCAL_BITS is the index of a block
  anydev_device *device;
  struct timeline *timeline; // the device's, which every free reads; NULL for an import
  anydev_memory_kind kind;
  unsigned flags; // ANYDEV_POINTER_*
  unsigned size_class;
  unsigned block_count;
  atomic_bool is_outdated; // it went with an earlier worker; set under the pool's lock
  size_t block_size;
  size_t size;

  // For emulated memory, `base` is plain host memory, this is its copy on the device (of size 0
  // until one is needed), and `mirrors` has an entry for each block. Otherwise `mirrors` is NULL.
  anydev_plugin_memory driver;
  struct mirror *mirrors;
  anydev_plugin_memory pinned; // where that host memory came from, if not from a mapping of our own

  struct import *import; // or NULL

  // The pool's, under its lock.
  struct block *free_blocks;
  unsigned free_count;
  struct list bin_link; // while it has a free block
  struct list use_link; // in the list of idle slabs or of busy ones

  struct block blocks[];
};

// The slab starts with all of its blocks free.
anydev_status slab_create(anydev_device *device, anydev_memory_kind kind, size_t block_size,
                          unsigned block_count, struct slab **slab);
void slab_destroy(struct slab *slab);

// Sets `base` and `flags` from the driver's memory, with a stand-in range if it has no address.
anydev_status slab_adopt_driver_memory(struct slab *slab);
void slab_unmap(struct slab *slab);

anydev_status slab_create_device_copy(struct slab *slab);

// Such a block is never handed out again. Whoever takes one from a cache gives it to the pool.
static inline bool slab_is_outdated(const struct slab *slab) {
  return atomic_load_explicit(&slab->is_outdated, memory_order_relaxed);
}

static inline size_t block_size_asked(const struct block *block) {
  return atomic_load_explicit(&block->size, memory_order_relaxed);
}

// For a block that has just been freed. If recordings hold it, the last of them ends it.
static inline bool block_leave_to_holders(struct block *block) {
  if (LIKELY(atomic_load_explicit(&block->holds, memory_order_acquire) == 0)) return false;
  if (atomic_fetch_add_explicit(&block->holds, BLOCK_ORPHANED, memory_order_acq_rel)) return true;
  atomic_store_explicit(&block->holds, 0, memory_order_relaxed);
  return false;
}

// NULL unless the block is emulated memory.
static inline struct mirror *block_mirror(const struct block *block) {
  const struct slab *slab = block->slab;
  return slab->mirrors ? &slab->mirrors[block - slab->blocks] : NULL;
}
