// The kernels of the works, as OpenCL C. Each work has its own in other languages.

kernel void empty(global float *out, uint mark) {
  if (mark) *out = mark;
}

kernel void stir(global float *x, uint value) {
  uint i = get_global_id(0);
  x[i] = ((int)x[i] * 5 + value + i) & 0xffff;
}

kernel void add(global float *out, global const float *in, uint value) {
  size_t i = get_global_id(0);
  out[i] = in[i] + value;
}

kernel void add_in_3d(global float *out, global const float *in, uint value) {
  size_t row = get_global_id(2) * get_global_size(1) + get_global_id(1);
  size_t i = row * get_global_size(0) + get_global_id(0);
  out[i] = in[i] + value;
}

kernel void add_by_groups(global float *out, global const float *in, uint value) {
  size_t i = get_group_id(0) * get_local_size(0) + get_local_id(0);
  out[i] = in[i] + value;
}

kernel void triad(global float *a, global const float *b, global const float *c, uint s) {
  size_t i = get_global_id(0);
  a[i] = b[i] + s * c[i];
}

kernel void reduce(global float *sums, global const float *in, uint n) {
  local float part[256];
  uint me = get_local_id(0);
  size_t i = get_global_id(0);
  part[me] = i < n ? in[i] : 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint step = get_local_size(0) / 2; step > 0; step /= 2) {
    if (me < step) part[me] += part[me + step];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (me == 0) sums[get_group_id(0)] = part[0];
}

kernel void gemm(global float *c, global const float *a, global const float *b, uint n) {
  local float a_tile[16][16], b_tile[16][16];
  uint x = get_local_id(0), y = get_local_id(1);
  uint column = get_global_id(0), row = get_global_id(1);
  float sum = 0;
  for (uint start = 0; start < n; start += 16) {
    a_tile[y][x] = a[row * n + start + x];
    b_tile[y][x] = b[(start + y) * n + column];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint k = 0; k < 16; k++) sum += a_tile[y][k] * b_tile[k][x];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  c[row * n + column] = sum;
}
