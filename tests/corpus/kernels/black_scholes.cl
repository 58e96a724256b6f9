// European options, four at a time. The market comes as a struct by value.
typedef struct {
  float rate, volatility;
} market;

static float4 normal_cdf(float4 d) {
  const float4 tail = 0.5f * erfc(fabs(d) / M_SQRT2_F);
  return select(tail, 1.0f - tail, isgreater(d, (float4)(0.0f)));
}

__kernel void black_scholes(__global const float4 *spot, __global const float4 *strike,
                            __global const float4 *years, const market m, __global float4 *call) {
  const int i = get_global_id(0);
  const float4 spread = m.volatility * sqrt(years[i]);
  const float4 d1 = (log(spot[i] / strike[i]) + m.rate * years[i]) / spread + spread * .5f;
  call[i] =
      spot[i] * normal_cdf(d1) - strike[i] * exp(-m.rate * years[i]) * normal_cdf(d1 - spread);
}
