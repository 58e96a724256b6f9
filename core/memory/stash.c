#include "core/memory/stash.h"

#include "core/common/locks.h"
#include "core/memory/pool.h"
#include "core/memory/size_class.h"

static unsigned count_of(const struct stash *stash) {
  return atomic_load_explicit(&stash->count, memory_order_relaxed);
}

static struct block *remove_at(struct stash *stash, unsigned position) {
  assert(os_holds_lock(&stash->lock) && position < count_of(stash));
  struct block *block = stash->blocks[position];
  unsigned count = count_of(stash) - 1;
  for (; position < count; position++) {
    stash->blocks[position] = stash->blocks[position + 1];
  }
  atomic_store_explicit(&stash->count, count, memory_order_relaxed);
  return block;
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
  if (count_of(stash) == STASH_CAPACITY) pool_retire(remove_at(stash, 0));
  unsigned count = count_of(stash);
  stash->blocks[count] = block;
  atomic_store_explicit(&stash->count, count + 1, memory_order_relaxed);
  os_unlock(&stash->lock);
}

void stash_empty(struct stash *stash) {
  if (count_of(stash) == 0) return;
  os_lock(&stash->lock);
  while (count_of(stash)) {
    pool_retire(remove_at(stash, count_of(stash) - 1));
  }
  os_unlock(&stash->lock);
}

// ---- A device's stashes

void stash_open(struct stash *stash, anydev_device *device) {
  struct timeline *timeline = timeline_of(device);
  stash->device = device;
  os_mutex_init(&stash->lock, RANK_STASH);
  os_lock(&timeline->lock);
  list_append(&timeline->stashes, &stash->link);
  os_unlock(&timeline->lock);
}

void stash_close(struct stash *stash) {
  struct timeline *timeline = timeline_of(stash->device);
  os_lock(&timeline->lock);
  list_remove(&stash->link);
  os_unlock(&timeline->lock);
}

void stashes_empty(const anydev_device *device) {
  struct timeline *timeline = timeline_of(device);
  os_lock(&timeline->lock);
  LIST_FOR_EACH (node, &timeline->stashes) {
    stash_empty(CONTAINER_OF(node, struct stash, link));
  }
  os_unlock(&timeline->lock);
}

size_t stashes_bytes(const anydev_device *device) {
  struct timeline *timeline = timeline_of(device);
  size_t bytes = 0;
  os_lock(&timeline->lock);
  LIST_FOR_EACH (node, &timeline->stashes) {
    struct stash *stash = CONTAINER_OF(node, struct stash, link);
    os_lock(&stash->lock);
    for (unsigned i = 0; i < count_of(stash); i++) {
      bytes += stash->blocks[i]->slab->block_size;
    }
    os_unlock(&stash->lock);
  }
  os_unlock(&timeline->lock);
  return bytes;
}

void stashes_at_fork(anydev_device *device, anydev_plugin_fork_stage stage) {
  struct timeline *timeline = timeline_of(device);
  if (stage == ANYDEV_PLUGIN_BEFORE_FORK) fork_hold(&timeline->lock, stage);
  LIST_FOR_EACH (node, &timeline->stashes) {
    fork_hold(&CONTAINER_OF(node, struct stash, link)->lock, stage);
  }
  if (stage != ANYDEV_PLUGIN_BEFORE_FORK) fork_hold(&timeline->lock, stage);
}
