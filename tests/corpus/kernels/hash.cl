// A 64-bit mixer. Its shift counts run past the width, where OpenCL takes them modulo it.
__kernel void hash(__global const uint2 *in, __global ulong *out, const ulong seed) {
  const uint2 words = in[get_global_id(0)];
  const uint count = get_global_id(0);
  ulong h = upsample(words.hi, words.lo) ^ seed;
  h ^= h >> count;
  h = h * 0x9e3779b97f4a7c15UL + mul_hi(h, seed);
  uint2 halves = as_uint2(h);
  halves ^= words << (uint2)(count, count + 7);
  uint low = halves.x;
  low <<= count + 1;
  low += mad_hi(words.x, words.y, words.x >> count) + (uint)((int)words.y >> (count + 32));
  const uchar byte = words.x;
  out[get_global_id(0)] = rotate(upsample(halves.y, low), (unsigned long)count) + (byte << 9) +
                          popcount(h) + 100 * clz(words.y >> count);
}
