// A slab is one allocation from a driver, cut into equal blocks. All bookkeeping is kept apart
// from the memory itself, which the host may be unable to touch.
#ifndef ANYDEV_CORE_MEMORY_SLAB_H
#define ANYDEV_CORE_MEMORY_SLAB_H

#include <stdatomic.h>

#include "anydev/plugin.h"
#include "base/list.h"
#include "core/memory/address_map.h"
#include "core/memory/import_table.h"

struct block {
  // The size that the application asked for, or 0 if it does not hold the block. Free takes it by
  // exchange, so that only one of two racing frees wins. It orders nothing: an application that
  // passes a pointer between threads has synchronised them itself.
  _Atomic size_t size;
  uint64_t epoch; // the device's, when the block was allocated or, once retired, freed
  struct block *next;
  struct slab *slab;
  char *address;
};

enum { RECIPROCAL_BITS = 40 };

struct slab {
  char *base;
  uint64_t reciprocal; // offset * reciprocal >> RECIPROCAL_BITS is the index of a block
  anydev_device *device;
  anydev_memory_kind kind;
  unsigned flags; // ANYDEV_POINTER_*
  unsigned size_class;
  unsigned block_count;
  size_t block_size;
  size_t size;

  // For emulated memory, `base` is plain host memory, this is its twin on the device (of size 0
  // until one is needed), and `mirrors` has an entry for each block. Otherwise `mirrors` is NULL.
  anydev_plugin_memory driver;
  struct mirror *mirrors;
  anydev_plugin_memory pinned; // where that host memory came from, if not from a mapping of our own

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

// The caller holds the device's mirror lock.
anydev_status slab_create_twin(struct slab *slab);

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

static inline size_t block_size_asked(const struct block *block) {
  return atomic_load_explicit(&block->size, memory_order_relaxed);
}

#endif
