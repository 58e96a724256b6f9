// One partial sum a group, over a grid-stride loop. The element type is a build option.
#ifndef T
#define T float
#endif

__kernel void reduce(__global const T *restrict in, __global T *restrict sums, __local T *partial,
                     const unsigned int n) {
  const unsigned int id = get_local_id(0);
  const unsigned int step = get_local_size(0) * get_num_groups(0);
  partial[id] = 0;
  for (unsigned int i = get_global_id(0); i < n; i += step) partial[id] += in[i];
  barrier(CLK_LOCAL_MEM_FENCE);
  for (unsigned int s = get_local_size(0) / 2; s > 0; s >>= 1) {
    if (id < s) partial[id] += partial[id + s];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (id == 0) sums[get_group_id(0)] = partial[0];
}
