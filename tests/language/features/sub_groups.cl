// Sub-groups, whose size is the device's choice. The last of a group may be partial.
#include "check.h"
#include "collectives.h"

#define LANES int own = get_sub_group_local_id(), count = get_sub_group_size()

TEST(sub_groups_divide_the_group) {
  LANES;
  local int sizes[1024], total;
  if (OWN_ID == 0) total = 0;
  sizes[OWN_ID] = 0;
  SYNC;
  atomic_inc(&sizes[get_sub_group_id()]);
  if (own == 0) atomic_inc(&total);
  SYNC;
  CHECK(own < count && sizes[get_sub_group_id()] == count && total == get_num_sub_groups());
  CHECK(count == get_max_sub_group_size() || get_sub_group_id() == total - 1);
}

TEST(votes_and_broadcasts) {
  LANES;
  int any_last = sub_group_any(own == count - 1), any_beyond = sub_group_any(own == count);
  int all_within = sub_group_all(count - own), all_but_last = sub_group_all(own != count - 1);
  CHECK(any_last && !any_beyond && all_within && !all_but_last);
  CHECK(sub_group_broadcast((long)own << 33 | 5, count - 1) == ((long)(count - 1) << 33 | 5));
  int ticket = -1;
  if (own == 0) ticket = atomic_inc((global int *)zeros);
  CHECK(sub_group_broadcast(ticket, 0) >= 0);
}

TEST(reductions_and_scans) {
  LANES;
  CHECK_TYPE(sub_group, int, INT_MIN, INT_MAX)
  CHECK_TYPE(sub_group, ulong, 0, ULONG_MAX)
  CHECK_TYPE(sub_group, float, -INFINITY, INFINITY)
}

TEST(each_sub_group_goes_its_own_way) {
  LANES;
  local int cells[1024];
  local int *part = cells + get_sub_group_id() * get_max_sub_group_size();
  int sum = 0, rounds = get_sub_group_id() % 3;
  for (int i = 0; i < rounds; i++) sum += sub_group_reduce_add(one);
  CHECK(sum == rounds * count);
  if (rounds == 1) return;
  part[own] = own;
  sub_group_barrier(CLK_LOCAL_MEM_FENCE);
  CHECK(part[count - 1 - own] == count - 1 - own);
}

#ifdef cl_khr_subgroup_extended_types
TEST(narrow_types_and_vectors) {
  LANES;
  CHECK_TYPE(sub_group, char, CHAR_MIN, CHAR_MAX)
  CHECK_OPERATION(sub_group, ushort, max, max, 0)
  SAME(sub_group_broadcast((short3)(own, -own, 7), count - 1), (short3)(count - 1, 1 - count, 7));
}
#endif
