// The collective functions of a work-group.
#include "check.h"
#include "collectives.h"

#define ITEMS int own = get_local_linear_id(), count = GROUP_SIZE

TEST(votes_and_broadcasts) {
  ITEMS;
  int any_last = work_group_any(own == count - 1), any_beyond = work_group_any(own == count);
  int all_within = work_group_all(count - own), all_but_last = work_group_all(own != count - 1);
  CHECK(own == OWN_ID && any_last && !any_beyond && all_within && !all_but_last);
  size_t x = get_local_size(0) - 2, y = get_local_size(1) - 1, z = get_local_size(2) - 1;
  for (long i = 0; i < 3 * one; i++) {
    long sent = own + (i << 40);
    long received = get_work_dim() == 1 ? work_group_broadcast(sent, x) : work_group_broadcast(sent, x, y, z);
    CHECK(received == count - 2 + (i << 40));
  }
}

TEST(reductions_and_scans) {
  ITEMS;
  CHECK_TYPE(work_group, uint, 0, UINT_MAX)
  CHECK_TYPE(work_group, long, LONG_MIN, LONG_MAX)
  CHECK_TYPE(work_group, float, -INFINITY, INFINITY)
}
