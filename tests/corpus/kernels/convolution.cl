// A Gaussian blur with constant weights, then a gain from constant memory.
#define RADIUS 2

__constant float weights[2 * RADIUS + 1] = {0.0625f, 0.25f, 0.375f, 0.25f, 0x1p-4f};

__kernel void convolution(const __global float *const in, __global float *const out,
                          __constant float *const gains, const int width, const int height) {
  const int x = get_global_id(0), y = get_global_id(1);
  __constant float *centre = weights + RADIUS;
  float sum = 0.0f;
  for (int dy = -RADIUS; dy <= RADIUS; dy++) {
    for (int dx = -RADIUS; dx <= RADIUS; dx++) {
      if ((uint)(x + dx) >= (uint)width || (unsigned)(y + dy) >= (unsigned)height) continue;
      sum += centre[dy] * centre[dx] * in[(y + dy) * width + x + dx];
    }
  }
  out[y * width + x] = sum * gains[y];
}
