// A sparse matrix in compressed rows times a vector, a row to each work-item.
kernel void csr(global const float *values, global const int *columns, global const int *starts,
                global const float *x, global float *y) {
  int row = get_global_id(0);
  float sum = 0;
  for (int j = starts[row]; j < starts[row + 1]; j++) sum += values[j] * x[columns[j]];
  y[row] = sum;
}
