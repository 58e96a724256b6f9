// A device's store of slabs, shared by all threads.
//
// A block is live, or in a thread's cache, a queue's stash, the retired list or its slab's free
// list. The pool's lock is never held while the driver or the timeline is called.
#pragma once

#include "core/memory/slab.h"
#include "core/trace/trace.h"

anydev_status pool_create(anydev_device *device);

// These take a chain of 1 to `count` blocks of at least `size` bytes, which is a multiple of the
// device's alignment and within its limit. The first takes free ones, or gives NULL. The second
// goes to the driver.
struct block *pool_take(const anydev_device *device, anydev_memory_kind kind, size_t size,
                        unsigned count);
anydev_status pool_grow(anydev_device *device, anydev_memory_kind kind, size_t size, unsigned count,
                        struct block **chain);

// Gives an emulated slab its copy on the device, unless it has one.
anydev_status pool_add_device_copy(struct slab *slab);

// Takes back a chain of blocks, which may be empty, that no work can be using.
void pool_give(struct block *chain);

// Takes back one block once the work submitted so far has finished. Never enters the driver.
void pool_retire(struct block *block);

// Makes the retired blocks free whose work has finished. A backlog is too much that is still
// retired.
void pool_collect(anydev_device *device);
bool pool_has_backlog(const anydev_device *device);

void pool_release_idle(anydev_device *device, size_t bytes_to_keep);

// Marks all device memory as outdated, once the device is in a new generation.
void pool_write_off(const anydev_device *device);

// Collects, and releases idle slabs beyond what is worth keeping.
void pool_tidy(anydev_device *device);

// Where threads' caches pass each other full bins, which are put and taken by exchange.
enum { POOL_SHELVES = 4 };
_Atomic(struct block *) *pool_shelves(const anydev_device *device, anydev_memory_kind kind,
                                      unsigned size_class);

// Guards the mirrors and the device copies of all of the device's emulated memory.
os_mutex *pool_mirror_lock(const anydev_device *device);

void pool_trace(const anydev_device *device, enum trace_counter counter, int64_t change);
void pool_get_stats(anydev_device *device, anydev_pool_stats *stats);
void pool_at_fork(anydev_device *device, anydev_plugin_fork_stage stage);
