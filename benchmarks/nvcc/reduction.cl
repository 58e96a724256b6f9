// Each group of 256 adds up its share of a dot product.
kernel void reduction(global float *sums, global const float *a, global const float *b, int n) {
  local float partial[256];
  int own = get_local_id(0);
  float sum = 0;
  for (int i = get_global_id(0); i < n; i += get_global_size(0)) {
    sum += a[i] * b[i];
  }
  partial[own] = sum;
  for (int reach = get_local_size(0) / 2; reach > 0; reach /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (own < reach) partial[own] += partial[own + reach];
  }
  if (own == 0) sums[get_group_id(0)] = partial[0];
}
