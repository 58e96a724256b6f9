// A product of square matrices. A group of 16 by 16 makes a tile of 64 by 64.
enum { SIDE = 16, EACH = 4, TILE = SIDE * EACH };

kernel void sgemm(global float *c, global const float *a, global const float *b, int n) {
  local float a_tile[TILE][SIDE + 1], b_tile[SIDE][TILE];
  int x = get_local_id(0), y = get_local_id(1);
  int column = get_group_id(0) * TILE + x, row = get_group_id(1) * TILE + y;
  float sums[EACH][EACH] = {{0}};
  for (int start = 0; start < n; start += SIDE) {
    for (int i = 0; i < EACH; i++) {
      a_tile[y + i * SIDE][x] = a[(row + i * SIDE) * n + start + x];
      b_tile[y][x + i * SIDE] = b[(start + y) * n + column + i * SIDE];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (int k = 0; k < SIDE; k++) {
      for (int i = 0; i < EACH; i++) {
        for (int j = 0; j < EACH; j++) {
          sums[i][j] += a_tile[y + i * SIDE][k] * b_tile[k][x + j * SIDE];
        }
      }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  for (int i = 0; i < EACH; i++) {
    for (int j = 0; j < EACH; j++) {
      c[(row + i * SIDE) * n + column + j * SIDE] = sums[i][j];
    }
  }
}
