#pragma OPENCL EXTENSION cl_khr_fp64 : enable

kernel void add_one(global double *out, double x) {
  *out = x + 1;
}
