// A sparse matrix in compressed rows times a vector, with several lanes to a row.
#define LANES 4

__kernel void spmv(__global const float *restrict values, __global const int *restrict columns,
                   __global const int *restrict starts, __global const float *restrict x,
                   __global float *restrict y) {
  __local volatile float partial[64];
  const int id = get_local_id(0), lane = id & (LANES - 1), row = get_global_id(0) / LANES;
  float sum = 0;
  for (int j = starts[row] + lane; j < starts[row + 1]; j += LANES)
    sum += values[j] * x[columns[j]];
  partial[id] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (lane == 0) {
    __local volatile float *mine = partial + id;
    y[row] = mine[0] + mine[1] + mine[2] + mine[3];
  }
}
