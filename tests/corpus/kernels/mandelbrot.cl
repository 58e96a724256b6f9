// Four pixels a work-item, in fixed point so that every device counts the same.
#define FRACTION 12
#ifndef LIMIT
#define LIMIT 16
#endif

__kernel void mandelbrot(__global ushort4 *counts, int2 corner, int step) {
  const int4 re = corner.x + step * (4 * (int)get_global_id(0) + (int4)(0, 1, 2, 3));
  const int4 im = corner.y + step * (int)get_global_id(1);
  int4 x = 0, y = 0, count = 0, inside = -1;
  for (int i = 0; i < LIMIT && any(inside); i++) {
    const int4 next_x = ((x * x - y * y) >> FRACTION) + re;
    y = inside ? (mul24(x, y) >> (FRACTION - 1)) + im : y;
    x = inside ? next_x : x;
    inside = inside && !(x * x + y * y > 4 << 2 * FRACTION);
    count -= inside;
    x &= inside;
    y &= inside;
  }
  counts[get_global_id(1) * get_global_size(0) + get_global_id(0)] = convert_ushort4(count);
}
