// cl_khr_integer_dot_product.
#include "check.h"

TEST(each_side_has_its_own_sign) {
  uint a = 0xff800201u * one, b = 0x02ff0403u;
  CHECK(dot(as_uchar4(a), as_uchar4(b)) == 33161 && dot_4x8packed_uu_uint(a, b) == 33161);
  CHECK(dot(as_char4(a), as_char4(b)) == 137 && dot_4x8packed_ss_int(a, b) == 137);
  CHECK(dot(as_uchar4(a), as_char4(b)) == 393 && dot_4x8packed_us_int(a, b) == 393);
  CHECK(dot(as_char4(a), as_uchar4(b)) == -32631 && dot_4x8packed_su_int(a, b) == -32631);
}

TEST(the_sum_saturates) {
  uint a = 0xff800201u * one, b = 0x02ff0403u;
  CHECK(dot_acc_sat(as_uchar4(a), as_uchar4(b), UINT_MAX - 5) == UINT_MAX && dot_acc_sat_4x8packed_uu_uint(a, b, 9u) == 33170);
  CHECK(dot_acc_sat(as_char4(a), as_char4(b), -37) == 100 && dot_acc_sat_4x8packed_ss_int(a, b, INT_MAX - 5) == INT_MAX);
  CHECK(dot_acc_sat(as_uchar4(a), as_char4(b), INT_MAX) == INT_MAX && dot_acc_sat_4x8packed_us_int(a, b, 7) == 400);
  CHECK(dot_acc_sat(as_char4(a), as_uchar4(b), INT_MIN + 5) == INT_MIN && dot_acc_sat_4x8packed_su_int(a, b, 31) == -32600);
}
