// An exclusive prefix sum in two kernels, which share a helper that swaps local pointers.
#define GROUP 64

static inline uint scan_group(uint value, local uint *front, local uint *back) {
  const int id = get_local_id(0);
  front[id] = value;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int reach = 1; reach < GROUP; reach *= 2) {
    back[id] = id >= reach ? front[id] + front[id - reach] : front[id];
    barrier(CLK_LOCAL_MEM_FENCE);
    local uint *swapped = front;
    front = back;
    back = swapped;
  }
  return front[id] - value;
}

kernel void scan(global uint *data, global uint *totals) {
  local uint halves[2 * GROUP];
  const size_t i = get_global_id(0);
  const uint value = data[i];
  data[i] = scan_group(value, halves, &halves[GROUP]);
  if (get_local_id(0) == GROUP - 1) totals[get_group_id(0)] = data[i] + value;
}

kernel void add_earlier_groups(global uint *data, global const uint *totals) {
  local uint offset;
  if (get_local_id(0) == 0) {
    offset = 0;
    for (size_t group = 0; group < get_group_id(0); ++group) offset += totals[group];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  data[get_global_id(0)] += offset;
}
