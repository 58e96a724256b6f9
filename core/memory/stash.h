// The blocks most recently freed in one queue's order. That queue may reuse them at once, since
// its later work runs after their last use; anybody else must wait for them to be retired.
#ifndef ANYDEV_CORE_MEMORY_STASH_H
#define ANYDEV_CORE_MEMORY_STASH_H

#include <stdatomic.h>

#include "anydev/anydev.h"
#include "base/os/lock.h"

struct block;

enum { STASH_CAPACITY = 32 };

struct stash {
  os_mutex lock;
  atomic_uint count; // written under the lock, and read without it only to skip an empty stash
  struct block *blocks[STASH_CAPACITY]; // oldest first
};

// A block that fits `size` closely, or NULL.
struct block *stash_take(struct stash *stash, anydev_memory_kind kind, size_t size);
void stash_give(struct stash *stash, struct block *block);

// Retires the blocks of one stash, and of those of all of a device's queues.
void stash_empty(struct stash *stash);
void stash_empty_all(anydev_device *device);

size_t stash_bytes_of_all(anydev_device *device);

#endif
