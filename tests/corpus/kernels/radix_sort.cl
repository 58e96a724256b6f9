// Sorts each group's keys, two bits a pass, scanning the four digit counts as one vector.
#include "common.h"

#ifndef KEY_BITS
#define KEY_BITS 32
#endif
#define GROUP 64

uint4 scan_counts(uint4 mine, __local uint4 *counts, __private uint4 *total) {
  const uint id = get_local_id(0);
  counts[id] = mine;
  for (uint reach = 1; reach < GROUP; reach <<= 1) {
    SYNC_LOCAL();
    const uint4 earlier = id >= reach ? counts[id - reach] : (uint4)(0);
    SYNC_LOCAL();
    counts[id] += earlier;
  }
  SYNC_LOCAL();
  *total = counts[GROUP - 1];
  return counts[id] - mine;
}

__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void radix_sort(__global uint *keys) {
  __local uint4 counts[GROUP];
  __local uint sorted[GROUP];
  uint key = keys[get_global_id(0)];
  for (uint shift = 0; shift < KEY_BITS; shift += 2) {
    const uint digit = (key >> shift) & 3;
    const uint4 mine = select((uint4)(0), (uint4)(1), digit == (uint4)(0, 1, 2, 3));
    uint4 total;
    uint4 rank = scan_counts(mine, counts, &total);
    rank.yzw += total.xxx;
    rank.hi += total.yy;
    rank.w += total.z;
    rank *= mine;
    sorted[rank.s0 + rank.s1 + rank.s2 + rank.s3] = key;
    SYNC_LOCAL();
    key = sorted[get_local_id(0)];
  }
  keys[get_global_id(0)] = key;
}
