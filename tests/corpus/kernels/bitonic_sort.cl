// Sorts two records a work-item within each group.
typedef struct {
  uint key;
  uint value;
} record;

void order(__local record *a, __local record *b, bool ascending) {
  if ((a->key > b->key) != ascending) return;
  record held = *a;
  *a = *b;
  *b = held;
}

__kernel void bitonic_sort(__global record *records, __local record *tile) {
  const uint id = get_local_id(0), items = get_local_size(0);
  records += 2 * items * get_group_id(0);
  tile[id] = records[id];
  tile[id + items] = records[id + items];
  for (uint size = 2; size <= 2 * items; size <<= 1) {
    for (uint stride = size / 2; stride > 0; stride >>= 1) {
      barrier(CLK_LOCAL_MEM_FENCE);
      const uint low = 2 * id - (id & (stride - 1));
      order(&tile[low], &tile[low + stride], (low & size) == 0);
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  records[id] = tile[id];
  records[id + items] = tile[id + items];
}
