// Counts keys in an open-addressed table. Zero marks an empty slot.
#define SLOTS (1u << 8)

struct slot {
  uint key, count;
};

__kernel void hash_table(__global const uint *keys, __global struct slot *table) {
  const uint key = keys[get_global_id(0)] + 1;
  uint at = key * 2654435761U >> 24;
  while (true) {
    const uint old = atomic_cmpxchg(&table[at].key, 0, key);
    if (old == 0 || old == key) break;
    at = (at + 1) % SLOTS;
  }
  mem_fence(CLK_GLOBAL_MEM_FENCE);
  atomic_inc(&table[at].count);
}
