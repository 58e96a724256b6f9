// What the core needs of memory beyond the public functions.
#pragma once

#include "core/memory/stash.h"

// anydev_queue_alloc and anydev_queue_free, for the queue that owns the stash.
anydev_status memory_alloc_in_order(struct stash *stash, anydev_memory_kind kind, size_t size,
                                    void **pointer);
anydev_status memory_free_in_order(struct stash *stash, void *pointer);

// While a recording holds a block, freeing it ends only the application's use of it.
void memory_hold(struct block *block);
void memory_drop_hold(struct block *block);

// anydev_pointer_query, for a command of `device`: its own import comes before any other's.
anydev_status memory_query(const anydev_device *device, const void *pointer,
                           anydev_pointer_info *info);
