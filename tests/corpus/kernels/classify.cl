// Sorts floats into classes. A scalar test gives 1 for true, and a vector test gives -1.
__kernel void classify(__global const float4 *in, __global int4 *classes,
                       __global float4 *cleaned) {
  const size_t i = get_global_id(0);
  const float4 x = in[i];
  int4 class_bits = (isnan(x) & 1) | (isinf(x) & 2) | (isnormal(x) & 4) | (signbit(x) & 8);
  class_bits |= (x != x.wzyx) & 16;
  class_bits += 32 * isfinite(x.x) + 64 * isunordered(x.y, x.z);
  classes[i] = class_bits;
  const float4 magnitude = as_float4(as_uint4(x) & 0x7fffffffu);
  cleaned[i] = bitselect((float4)(-1.0f), magnitude, as_float4(isfinite(x)));
}
