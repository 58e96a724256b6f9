// A radix-2 transform of 64 points a group.
#define LOG_POINTS 6
#define POINTS (1 << LOG_POINTS)
#define COMPLEX_MUL(a, b) ((a).xx * (b) + (float2)(-(a).y, (a).y) * (b).yx)

uint reverse_bits(uint index) {
  uint reversed = 0;
  for (int bit = LOG_POINTS; bit--; index >>= 1) reversed = reversed << 1 | (index & 1);
  return reversed;
}

__kernel void fft(__global float2 *signal) {
  __local float2 points[POINTS] __attribute__((aligned(16)));
  const uint id = get_local_id(0);
  signal += POINTS * get_group_id(0);
  for (uint i = id; i < POINTS; i += POINTS / 2) points[reverse_bits(i)] = signal[i];
  for (uint span = 1; span < POINTS; span *= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    const uint k = id % span, low = 2 * (id - k) + k;
    float cosine;
    const float sine = sincos(-M_PI_F * k / span, &cosine);
    const float2 twiddle = (float2)(cosine, sine);
    const float2 turned = COMPLEX_MUL(twiddle, points[low + span]);
    points[low + span] = points[low] - turned;
    points[low] += turned;
  }
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  ((__global float4 *)signal)[id] = (float4)(points[2 * id], points[2 * id + 1]);
}
