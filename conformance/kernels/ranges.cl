// Each work-item adds 1 to its own word if all that it is told is right. range_cases.c runs these.
// `range` has three sizes, and then three offsets.

static bool knows_the_range(global const ulong *range, uint d) {
  return get_global_size(d) == range[d] && get_global_offset(d) == range[3 + d];
}

static void count(global uint *counts, global const ulong *range, bool is_right) {
  ulong at = 0;
  for (int d = 2; d >= 0; d--) {
    ulong id = get_global_id(d) - range[3 + d];
    at = at * range[d] + id;
    // The word after the last is for work-items that should not exist.
    if (id >= range[d]) {
      counts[range[0] * range[1] * range[2]] = 1;
      return;
    }
  }
  counts[at] += is_right;
}

kernel void sees_ids(global uint *counts, global const ulong *range) {
  count(counts, range, true);
}

kernel void sees_sizes(global uint *counts, global const ulong *range) {
  count(counts, range,
        knows_the_range(range, 0) && knows_the_range(range, 1) && knows_the_range(range, 2));
}

static bool has_even_groups(global const ulong *range, uint d) {
  return get_num_groups(d) * get_local_size(d) == range[d] && get_local_id(d) < get_local_size(d) &&
         get_group_id(d) * get_local_size(d) + get_local_id(d) + range[3 + d] == get_global_id(d);
}

kernel void sees_groups(global uint *counts, global const ulong *range) {
  count(counts, range,
        has_even_groups(range, 0) && has_even_groups(range, 1) && has_even_groups(range, 2));
}

// All of a group's work-items must agree on where it starts.
kernel void meets_its_group(global uint *counts, global const ulong *range, local ulong *first) {
  if (get_local_id(0) + get_local_id(1) + get_local_id(2) == 0) *first = get_global_id(0);
  barrier(CLK_LOCAL_MEM_FENCE);
  count(counts, range, has_even_groups(range, 0) && *first + get_local_id(0) == get_global_id(0));
}
