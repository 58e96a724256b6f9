#include "core/memory/stash.h"

#include "base/os/lock.h"
#include "core/memory/pool.h"
#include "core/memory/size_class.h"
#include "core/memory/slab.h"
#include "core/queue/queue.h"
#include "core/queue/timeline.h"

static unsigned count_of(const struct stash *stash) {
  return atomic_load_explicit(&stash->count, memory_order_relaxed);
}

static struct block *remove_at(struct stash *stash, unsigned position) {
  struct block *block = stash->blocks[position];
  unsigned count = count_of(stash) - 1;
  for (; position < count; position++) {
    stash->blocks[position] = stash->blocks[position + 1];
  }
  atomic_store_explicit(&stash->count, count, memory_order_relaxed);
  return block;
}

static void retire(struct block *block) {
  pool_retire(block->slab->device->pool, block);
}

struct block *stash_take(struct stash *stash, anydev_memory_kind kind, size_t size) {
  if (count_of(stash) == 0) return NULL;
  unsigned size_class = size_class_of(size);
  struct block *block = NULL;
  os_lock(&stash->lock);
  for (unsigned i = count_of(stash); !block && i-- > 0;) {
    const struct slab *slab = stash->blocks[i]->slab;
    if (slab->kind == kind && slab->block_size >= size && slab->size_class <= size_class + 1) {
      block = remove_at(stash, i);
    }
  }
  os_unlock(&stash->lock);
  return block;
}

void stash_give(struct stash *stash, struct block *block) {
  os_lock(&stash->lock);
  if (count_of(stash) == STASH_CAPACITY) retire(remove_at(stash, 0));
  unsigned count = count_of(stash);
  stash->blocks[count] = block;
  atomic_store_explicit(&stash->count, count + 1, memory_order_relaxed);
  os_unlock(&stash->lock);
}

void stash_empty(struct stash *stash) {
  if (count_of(stash) == 0) return;
  os_lock(&stash->lock);
  while (count_of(stash)) {
    retire(remove_at(stash, count_of(stash) - 1));
  }
  os_unlock(&stash->lock);
}

void stash_empty_all(anydev_device *device) {
  for (anydev_queue *queue = NULL; timeline_next_queue(&device->timeline, &queue);) {
    stash_empty(&queue->stash);
  }
}

size_t stash_bytes_of_all(anydev_device *device) {
  size_t bytes = 0;
  for (anydev_queue *queue = NULL; timeline_next_queue(&device->timeline, &queue);) {
    os_lock(&queue->stash.lock);
    for (unsigned i = 0; i < count_of(&queue->stash); i++) {
      bytes += queue->stash.blocks[i]->slab->block_size;
    }
    os_unlock(&queue->stash.lock);
  }
  return bytes;
}
