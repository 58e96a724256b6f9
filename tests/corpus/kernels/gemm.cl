// C = alpha * A * B + beta * C in tiles, with several results in each work-item's registers.
#ifndef TILE
#define TILE 8
#endif
#ifndef WORK
#define WORK 1
#endif
#define ROWS (TILE / WORK)
#define INLINE_FUNC static inline __attribute__((always_inline))

INLINE_FUNC void multiply_tiles(__local float (*a)[TILE], __local float b[TILE][TILE + 1],
                                float sums[WORK]) {
  for (int k = 0; k < TILE; k++) {
    _Pragma("unroll")
    for (int w = 0; w < WORK; w++) {
      sums[w] = mad(a[get_local_id(1) + w * ROWS][k], b[k][get_local_id(0)], sums[w]);
    }
  }
}

__kernel __attribute__((reqd_work_group_size(TILE, ROWS, 1)))
void gemm(const int N, const int K, const float alpha, const float beta,
          const __global float *restrict A, const __global float *restrict B, __global float *C) {
  __local float a[TILE][TILE], b[TILE][TILE + 1];
  const int x = get_local_id(0), column = get_global_id(0), top = TILE * get_group_id(1);
  float sums[WORK] = {0.0f};
  for (int k = 0; k < K; k += TILE) {
#pragma unroll
    for (int w = 0; w < WORK; w++) {
      const int y = get_local_id(1) + w * ROWS;
      a[y][x] = A[(top + y) * K + k + x];
      b[y][x] = B[(k + y) * N + column];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    multiply_tiles(a, b, sums);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
#pragma unroll 2
  for (int w = 0; w < WORK; w++) {
    __global float *c = C + (top + get_local_id(1) + w * ROWS) * N + column;
    *c = fma(alpha, sums[w], beta * *c);
  }
}
