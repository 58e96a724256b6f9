#include "core/memory/address_map.h"

#include "base/os/memory.h"
#include "core/common/locks.h"

map_link address_map_root[1 << (64 - MAP_ROOT_SHIFT)];

// Serialises writers.
static os_mutex lock = OS_MUTEX_INIT(RANK_ADDRESS_MAP);
static struct map_leaf *last_emptied;

static void *follow_or_create(map_link *link, size_t size) {
  void *node = atomic_load_explicit(link, memory_order_relaxed);
  if (node) return node;
  node = os_map_sparse(size);
  atomic_store_explicit(link, node, memory_order_release);
  return node;
}

static bool create_entry(uint64_t address) {
  map_link *node =
      follow_or_create(&address_map_root[address >> MAP_ROOT_SHIFT], MAP_NODE_SIZE * sizeof *node);
  size_t index = (address >> (GRANULE_BITS + MAP_NODE_BITS)) % MAP_NODE_SIZE;
  return node && follow_or_create(&node[index], sizeof(struct map_leaf));
}

// The part of a range that lies in one granule.
struct piece {
  uint64_t address;
  uint32_t length;
};

static bool take_piece(uint64_t *address, size_t *size, struct piece *piece) {
  size_t room = GRANULE - *address % GRANULE;
  *piece = (struct piece){*address, (uint32_t)(*size < room ? *size : room)};
  *address += piece->length;
  *size -= piece->length;
  return piece->length > 0;
}

static enum map_result prepare(uint64_t address, size_t size) {
  for (struct piece piece; take_piece(&address, &size, &piece);) {
    if (!create_entry(piece.address)) return MAP_NO_MEMORY;
    struct map_entry *entry = address_map_entry(piece.address);
    uint32_t offset = piece.address % GRANULE;
    if (offset < entry->head_length || offset + piece.length > GRANULE - entry->tail_length) {
      return MAP_OVERLAPS;
    }
  }
  return MAP_INSERTED;
}

// Each worker of an isolated device brings addresses that were never seen before, so empty leaves
// must not keep their memory. The last one does, since it is often needed again at once.
static void note_emptied(struct map_leaf *leaf) {
  if (last_emptied && last_emptied != leaf && last_emptied->piece_count == 0) {
    os_discard(last_emptied, sizeof *last_emptied);
  }
  last_emptied = leaf;
}

static void assign(uint64_t address, size_t size, struct slab *slab) {
  for (struct piece piece; take_piece(&address, &size, &piece);) {
    struct map_entry *entry = address_map_entry(piece.address);
    bool is_head = piece.address % GRANULE == 0;
    if (slab) *(is_head ? &entry->head : &entry->tail) = slab;
    atomic_store_explicit(is_head ? &entry->head_length : &entry->tail_length,
                          slab ? piece.length : 0, memory_order_release);
    struct map_leaf *leaf = address_map_leaf(piece.address);
    if (slab) {
      leaf->piece_count++;
    } else if (--leaf->piece_count == 0) {
      note_emptied(leaf);
    }
  }
}

enum map_result address_map_insert(const void *base, size_t size, struct slab *slab) {
  assert(size >= GRANULE);
  os_lock(&lock);
  enum map_result result = prepare((uintptr_t)base, size);
  if (result == MAP_INSERTED) assign((uintptr_t)base, size, slab);
  os_unlock(&lock);
  return result;
}

void address_map_remove(const void *base, size_t size) {
  os_lock(&lock);
  assign((uintptr_t)base, size, NULL);
  os_unlock(&lock);
}

// A slab is at least a granule long, so it holds an end of the range or the start of a granule.
struct slab *address_map_find_in(const void *base, size_t size) {
  const char *bytes = base;
  struct slab *slab = address_map_find(bytes + size - 1);
  for (uint64_t offset = 0; !slab && offset < size;) {
    slab = address_map_find(bytes + offset);
    uint64_t address = (uintptr_t)base + offset;
    uint64_t step = address_map_entry(address) ? GRANULE : (uint64_t)GRANULE * MAP_NODE_SIZE;
    offset += step - address % step;
  }
  return slab;
}

void address_map_at_fork(anydev_plugin_fork_stage stage) {
  fork_hold(&lock, stage);
}
