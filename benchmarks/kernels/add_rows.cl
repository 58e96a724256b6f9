// The sum of four long rows, stored as half or as float.
#ifdef HALF
typedef half stored;
#define LOAD(i) vload_half(i, rows)
#else
typedef float stored;
#define LOAD(i) rows[i]
#endif

kernel void add_rows(global const stored *rows, global float *sums) {
  size_t i = get_global_id(0), n = get_global_size(0);
  float sum = 0;
  for (int row = 0; row < 4; row++) sum += LOAD(row * n + i);
  sums[i] = sum;
}
