// Makes the kernels of this folder CUDA C, with the 32-bit indices that its programmers use.
#undef __global__ // its definition has the word `global`
#define kernel extern "C" __attribute__((__global__))
#define global
#define local __shared__
#define restrict __restrict__
#define barrier(flags) __syncthreads()

#define AXIS(triple, d) (d == 0 ? triple.x : triple.y)
#define get_local_id(d) AXIS(threadIdx, d)
#define get_local_size(d) AXIS(blockDim, d)
#define get_group_id(d) AXIS(blockIdx, d)
#define get_global_id(d) (get_group_id(d) * get_local_size(d) + get_local_id(d))
#define get_global_size(d) (AXIS(gridDim, d) * get_local_size(d))
