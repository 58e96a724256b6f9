// The Mandelbrot set. Nothing is fused, so that every device counts the same.
#pragma OPENCL FP_CONTRACT OFF

kernel void escape_time(global int *counts, float step, int limit) {
  int column = get_global_id(0), row = get_global_id(1);
  float re = column * step - 2.0f, im = row * step - 1.5f;
  float x = 0, y = 0;
  int count = 0;
  while (count < limit && x * x + y * y <= 4.0f) {
    float next_x = x * x - y * y + re;
    y = 2 * x * y + im;
    x = next_x;
    count++;
  }
  counts[row * get_global_size(0) + column] = count;
}
