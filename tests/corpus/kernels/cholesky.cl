// Factors a matrix in global memory with one group, a row to each work-item.
#if defined(cl_khr_fp64)
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#elif defined(cl_amd_fp64)
#pragma OPENCL EXTENSION cl_amd_fp64 : enable
#else
#error "this kernel needs double"
#endif

typedef double DATA_TYPE;

__kernel void cholesky(__global DATA_TYPE *a, int n) {
  int i = get_global_id(0);
  int j, k;
  for (k = 0; k < n; k++) {
    if (i == k) a[k * n + k] = sqrt(a[k * n + k]);
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (i > k) a[i * n + k] /= a[k * n + k];
    barrier(CLK_GLOBAL_MEM_FENCE);
    for (j = k + 1; j <= i; j++) a[i * n + j] -= a[i * n + k] * a[j * n + k];
    barrier(CLK_GLOBAL_MEM_FENCE);
  }
}
