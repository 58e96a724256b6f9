// A dense matrix times a vector, sixteen columns at a time.
float sum_lanes(float16 v) {
  const float8 eight = v.even + v.odd;
  const float4 four = eight.lo + eight.hi;
  return dot(four, (float4)(1.0f));
}

__kernel void gemv(__global const float *matrix, __constant float *x, __global float *y,
                   uint width) {
  __global const float4 *row = (__global const float4 *)(matrix + get_global_id(0) * width);
  float16 sums = 0.0f;
  for (uint i = 0; i < width / 16; i++, row += 4) {
    const float16 v = vload16(i, x);
    sums.s01234567 += (float8)(row[0], row[1]) * v.lo;
    sums.s89ab += row[2] * v.hi.lo;
    sums.sCDEF += row[3] * (float4)(v.sc, v.sde, v.sF);
  }
  y[get_global_id(0)] = sum_lanes(sums);
}
