// What the work-items of a range do together in OpenCL C 1.2.
#include "check.h"

__attribute__((noinline)) size_t position(uint dimension) { return get_global_id(dimension); }

TEST(the_range_is_described) {
  for (uint d = 0; d < 3 * one; d++) {
    CHECK(position(d) == get_group_id(d) * get_local_size(d) + get_local_id(d) && get_global_offset(d) == 0);
    CHECK(get_num_groups(d) * get_local_size(d) == get_global_size(d) && get_group_id(d) < get_num_groups(d));
    CHECK(d < get_work_dim() || get_global_size(d) == 1);
  }
}

// The last to arrive sees what all the others did.
#define IS_LAST(counter) (mem_fence(CLK_GLOBAL_MEM_FENCE), atomic_inc(counter) == RANGE_SIZE - 1)

TEST(atomics_in_global_memory) {
  global int *words = zeros;
  global uint *bits = (global uint *)zeros + 16;
  int id = atomic_inc(&words[1]), n = RANGE_SIZE;
  atomic_add(&words[2], id); atomic_sub(&words[3], 2); atomic_dec(&words[4]);
  atomic_min(&words[5], -id); atomic_max(&words[6], id - 5); atomic_max(&bits[0], (uint)-id);
  atomic_or(&bits[1], 1u << id % 32); atomic_xor(&bits[2], 3u);
  atomic_add(&words[7], atomic_xchg(&words[8], id));
  if (atomic_cmpxchg(&words[9], 0, id + 1) == 0) atomic_inc(&words[10]);
  if (!IS_LAST(words)) return;
#define NOW(word) atomic_or(&word, 0)
  CHECK(NOW(words[1]) == n && NOW(words[2]) == n * (n - 1) / 2 && NOW(words[3]) == -2 * n && NOW(words[4]) == -n);
  CHECK(NOW(words[5]) == 1 - n && NOW(words[6]) == n - 6 && NOW(bits[0]) == UINT_MAX && NOW(bits[1]) == UINT_MAX);
  CHECK(NOW(bits[2]) == n % 2 * 3 && NOW(words[7]) + NOW(words[8]) == n * (n - 1) / 2 && NOW(words[10]) == 1);
  CHECK(atomic_and(&bits[1], 6u) == UINT_MAX && atomic_min(&bits[1], UINT_MAX) == 6 && NOW(bits[1]) == 6);
}

TEST(atomics_in_local_memory_return_each_value_once) {
  local int count, seen[1024];
  if (OWN_ID == 0) count = 0;
  seen[OWN_ID] = 0;
  SYNC;
  atomic_add(&seen[atomic_inc(&count)], one);
  SYNC;
  CHECK(count == GROUP_SIZE && seen[OWN_ID] == 1);
}

typedef struct { local int *cells; int count, spare[9]; } view;

TEST(a_local_pointer_is_null_only_if_it_is_made_so) {
  local int cells[4];
  view listed[3] = {{0, 1}, {0, 2}, {0, 3, {4}}}, cleared[3] = {0};
  listed[2 * one].cells = cleared[2 * one].cells = cells;
  int which = OWN_ID % 3;
  CHECK(!listed[which].cells == (which < 2) && !cleared[which].cells == (which < 2) && listed[which].count == which + 1);
}

TEST(a_group_copies_with_strides) {
  local short line[50];
  local int3 triples[2];
  if (get_group_id(0) || get_group_id(1) || get_group_id(2)) return;
  global short *words = zeros;
  for (int i = OWN_ID; i < 150; i += GROUP_SIZE) words[i] = i;
  SYNC;
  prefetch(words, 150);
  event_t event = async_work_group_strided_copy(line, words, 50, 3 * one, 0);
  event = async_work_group_copy(triples, (global int3 *)words, 2, event);
  wait_group_events(1, &event);
  CHECK(line[OWN_ID % 50] == OWN_ID % 50 * 3 && line[49] == 147 && triples[1].z == (13 << 16 | 12));
  event = async_work_group_strided_copy(words + 200, line, 50, 2, 0);
  wait_group_events(1, &event);
  SYNC;
  CHECK(words[202] == 3 && words[203] == 0 && words[298] == 147 && words[300] == 0);
}
