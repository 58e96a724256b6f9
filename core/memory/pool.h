// A device's store of slabs, shared by all threads. It decides when to go to the driver.
//
// A block is live, or in a thread's cache, a queue's stash, the retired list or its slab's free
// list. No lock of the pool is held while the driver or the timeline is called.
#ifndef ANYDEV_CORE_MEMORY_POOL_H
#define ANYDEV_CORE_MEMORY_POOL_H

#include "anydev/plugin.h"

struct block;
struct pool;
struct slab;

anydev_status pool_create(anydev_device *device, struct pool **pool);

// Takes a chain of 1 to `count` free blocks of at least `size` bytes, which is a multiple of the
// device's alignment and within its limit.
anydev_status pool_take(struct pool *pool, anydev_memory_kind kind, size_t size, unsigned count,
                        struct block **chain);

// Gives an emulated slab its twin on the device, which host memory gets only when a kernel needs
// it.
anydev_status pool_require_twin(struct pool *pool, struct slab *slab);

// Takes back a chain of blocks that no work can be using.
void pool_give(struct pool *pool, struct block *chain);

// Takes back one block once the work submitted so far has finished. Never enters the driver.
void pool_retire(struct pool *pool, struct block *block);

// Makes finished retired blocks free, and releases idle slabs beyond what is worth keeping.
void pool_tidy(struct pool *pool);

// Releases every slab that it can without waiting.
void pool_trim(struct pool *pool);

void pool_get_stats(struct pool *pool, anydev_pool_stats *stats);

void pool_at_fork(struct pool *pool, anydev_plugin_fork_stage stage);

#endif
