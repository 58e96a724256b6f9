// Arithmetic in half.
#include "check.h"
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

TEST(each_operation_rounds_to_half) {
  half big = 2048 * one, unit = one, third = unit / 3;
  half sum = big + unit;
  CHECK(sizeof(big + unit) == 2 && sum == big && sum - big == 0 && as_ushort(third) == 0x3555);
  CHECK(isinf(big * 32) && as_ushort((half)(0x1p-14h * unit) * 0x1p-10h) == 1 && (int)(third * 7) == 2);
}

TEST(vectors_of_half) {
  half4 v = (half4)(1, -2, 0.5h, 8) * (half)one;
  global half4 *own = (global half4 *)zeros + get_local_id(0);
  *own = v.wzyx + v;
  SYNC;
  SAME(*own, (half4)(9, -1.5h, -1.5h, 9)); SAME(v > 0.75h, (short4)(-1, 0, 0, -1));
  SAME(fma(v, v, v), (half4)(2, 2, 0.75h, 72)); SAME(convert_float4(fabs(v)), (float4)(1, 2, 0.5f, 8));
  CHECK(dot(v, v) == 69.25h && vload_half(1, (global half *)own) == -1.5f);
}
