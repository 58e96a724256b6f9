// Finds the slab that holds an address, without a lock: a three-level radix tree over all 64 bits,
// since device addresses can have their top bits set.
//
// Drivers align their allocations as they like. Every slab is at least one granule long, though,
// so a granule meets at most two: one that ends in it and one that starts in it. The entry holds
// both boundaries, so a lookup never reads a slab that does not hold the address, and a neighbour
// can be released at the same time.
#pragma once

#include <stdatomic.h>

#include "anydev/plugin.h"

struct slab;

enum {
  GRANULE_BITS = 18,
  GRANULE = 1 << GRANULE_BITS,
  MAP_NODE_BITS = 15,
  MAP_NODE_SIZE = 1 << MAP_NODE_BITS,
  MAP_ROOT_SHIFT = GRANULE_BITS + 2 * MAP_NODE_BITS,
};

// A length is released after its slab is set, and lookups acquire it.
struct map_entry {
  _Atomic uint32_t head_length, tail_length;
  struct slab *head; // holds the granule's first `head_length` bytes
  struct slab *tail; // holds its last `tail_length` bytes
};

struct map_leaf {
  struct map_entry entries[MAP_NODE_SIZE];
  size_t piece_count; // of heads and tails that are in use, for writers alone
};

// Each points to MAP_NODE_SIZE pointers to leaves. Nodes and leaves are released when they are
// linked in, and never unmapped, since a lookup may be in one.
typedef _Atomic(void *) map_link;
extern map_link address_map_root[1 << (64 - MAP_ROOT_SHIFT)];

enum map_result { MAP_INSERTED, MAP_OVERLAPS, MAP_NO_MEMORY };

// `size` is at least GRANULE.
enum map_result address_map_insert(const void *base, size_t size, struct slab *slab);
void address_map_remove(const void *base, size_t size);

// Any slab that holds a byte of the range, or NULL. `size` is above 0.
struct slab *address_map_find_in(const void *base, size_t size);

void address_map_at_fork(anydev_plugin_fork_stage stage);

static inline struct map_leaf *address_map_leaf(uint64_t address) {
  map_link *node =
      atomic_load_explicit(&address_map_root[address >> MAP_ROOT_SHIFT], memory_order_acquire);
  size_t index = (address >> (GRANULE_BITS + MAP_NODE_BITS)) % MAP_NODE_SIZE;
  return node ? atomic_load_explicit(&node[index], memory_order_acquire) : NULL;
}

static inline struct map_entry *address_map_entry(uint64_t address) {
  struct map_leaf *leaf = address_map_leaf(address);
  return leaf ? &leaf->entries[(address >> GRANULE_BITS) % MAP_NODE_SIZE] : NULL;
}

static inline struct slab *address_map_find(const void *pointer) {
  struct map_entry *entry = address_map_entry((uintptr_t)pointer);
  if (!entry) return NULL;
  uint32_t offset = (uintptr_t)pointer % GRANULE;
  if (offset < atomic_load_explicit(&entry->head_length, memory_order_acquire)) return entry->head;
  uint32_t tail_length = atomic_load_explicit(&entry->tail_length, memory_order_acquire);
  return offset >= GRANULE - tail_length ? entry->tail : NULL;
}
