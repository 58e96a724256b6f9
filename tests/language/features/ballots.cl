// cl_khr_subgroup_ballot.
#include "check.h"

#define LANES uint own = get_sub_group_local_id(), count = get_sub_group_size()

bool has(uint4 ballot, uint lane) {
  uint words[] = {ballot.x, ballot.y, ballot.z, ballot.w};
  return words[lane / 32] >> lane % 32 & 1;
}

TEST(a_ballot_has_a_bit_for_each_lane) {
  LANES;
  uint4 thirds = sub_group_ballot(own * one % 3 == 0);
  for (uint i = 0; i < count; i++) {
    CHECK(has(thirds, i) == (i % 3 == 0) && !sub_group_ballot_bit_extract(thirds, i) == (i % 3 != 0));
    CHECK(has(get_sub_group_eq_mask(), i) == (i == own) && has(get_sub_group_lt_mask(), i) == (i < own));
    CHECK(has(get_sub_group_le_mask(), i) == (i <= own) && has(get_sub_group_gt_mask(), i) == (i > own));
    CHECK(has(get_sub_group_ge_mask(), i) == (i >= own));
  }
  CHECK(!sub_group_inverse_ballot(thirds) == (own % 3 != 0));
  CHECK(sub_group_ballot_bit_count(thirds) == (count + 2) / 3 && sub_group_ballot_bit_count((uint4)UINT_MAX) == count);
  CHECK(sub_group_ballot_inclusive_scan(thirds) == own / 3 + 1 && sub_group_ballot_exclusive_scan(thirds) == (own + 2) / 3);
  CHECK(sub_group_ballot_find_lsb(get_sub_group_ge_mask()) == own && sub_group_ballot_find_msb(thirds) == (count - 1) / 3 * 3);
}

TEST(only_the_lanes_in_a_branch_count) {
  LANES;
  uint voters, first, named;
  if (own % 2) {
    voters = sub_group_ballot_bit_count(sub_group_ballot(one));
    first = sub_group_broadcast_first(own);
    named = sub_group_non_uniform_broadcast((uint2)(0, own), 1u).y;
    CHECK(voters == count / 2 && first == 1 && named == 1);
  } else {
    CHECK(sub_group_ballot_bit_count(sub_group_ballot(one)) == (count + 1) / 2);
  }
  CHECK(sub_group_ballot_bit_count(sub_group_ballot(one)) == count);
}
