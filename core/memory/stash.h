// The blocks most recently freed in one queue's order. That queue may reuse them at once, since
// its later work runs after their last use; anybody else must wait for them to be retired.
#pragma once

#include "core/memory/slab.h"

enum { STASH_CAPACITY = 32 };

struct stash {
  anydev_device *device;
  struct list link; // in the device's timeline, under its lock
  os_mutex lock;
  atomic_uint count; // written under the lock, and read without it only to skip an empty stash
  struct block *blocks[STASH_CAPACITY]; // oldest first
};

// Between these two, the stash is one of its device's.
void stash_open(struct stash *stash, anydev_device *device);
void stash_close(struct stash *stash);

// A block that fits `size` closely, or NULL.
struct block *stash_take(struct stash *stash, anydev_memory_kind kind, size_t size);
void stash_give(struct stash *stash, struct block *block);

// Retires its blocks.
void stash_empty(struct stash *stash);

// For all of a device's stashes.
void stashes_empty(const anydev_device *device);
size_t stashes_bytes(const anydev_device *device);

// Holds the timeline too.
void stashes_at_fork(anydev_device *device, anydev_plugin_fork_stage stage);
