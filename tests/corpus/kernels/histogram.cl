// Counts bytes in local memory, then merges each group's counts.
#pragma OPENCL EXTENSION cl_khr_global_int32_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_local_int32_base_atomics : enable
#define BINS 256

__kernel void histogram(__global const uint *words, __global uint *bins) {
  __local uint counts[BINS];
  for (int i = get_local_id(0); i < BINS; i += get_local_size(0)) counts[i] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  const uchar4 bytes = as_uchar4(words[get_global_id(0)]);
  atomic_inc(&counts[bytes.x]);
  atomic_inc(counts + bytes.y);
  atom_inc(&counts[bytes.z]);
  atomic_add(&counts[bytes.w], 1);
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int i = get_local_id(0); i < BINS; i += get_local_size(0)) atom_add(&bins[i], counts[i]);
}
