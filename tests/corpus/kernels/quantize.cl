// Floats to integers under each rounding mode, with and without saturation.
#define ROUNDED(mode) convert_int_##mode(x)

__kernel void quantize(__global const float *in, __global int8 *out) {
  const float x = in[get_global_id(0)];
  int8 result = (int8)(ROUNDED(rte), ROUNDED(rtz), ROUNDED(rtp), ROUNDED(rtn), (int4)(0));
  result.s45 = convert_int2(convert_char2_sat_rtn((float2)(x, -x)));
  result.s6 = convert_int_sat(x * 0x1p24f);
  result.s7 = convert_ushort_sat(result.s1 * 400);
  out[get_global_id(0)] = result;
}
