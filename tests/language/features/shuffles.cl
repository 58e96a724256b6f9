// cl_khr_subgroup_shuffle and its relative form.
#include "check.h"

#define LANES uint own = get_sub_group_local_id(), count = get_sub_group_size()

TEST(any_type_comes_from_any_lane) {
  LANES;
  uint from = (own * 3 + one) % count;
  CHECK(sub_group_shuffle(OWN_ID, from) == OWN_ID - own + from);
  CHECK(sub_group_shuffle((char)-own, from) == (char)-from);
  CHECK(sub_group_shuffle(own + 0.5f, from) == from + 0.5f);
  CHECK(sub_group_shuffle((ulong)own << 32 | ~own, from) == ((ulong)from << 32 | ~from));
  uint partner = sub_group_shuffle_xor(own, 5u);
  CHECK(partner == (own ^ 5) || (own ^ 5) >= count);
}

TEST(only_some_lanes_need_take_part) {
  LANES;
  if (own % 2 == 0) CHECK(sub_group_shuffle(own + one, own / 4 * 4) == own / 4 * 4 + 1);
}

#ifdef cl_khr_subgroup_shuffle_relative
TEST(up_and_down) {
  LANES;
  uint below = sub_group_shuffle_up(own, 2u * one), above = sub_group_shuffle_down(own, 3u);
  CHECK((below == own - 2 || own < 2) && (above == own + 3 || own + 3 >= count));
}
#endif
