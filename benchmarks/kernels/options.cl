// The Black-Scholes prices of one European call and put.
float normal_cdf(float d) {
  return 0.5f + 0.5f * erf(d * M_SQRT1_2_F);
}

kernel void options(global const float *spot, global const float *strike, global const float *years,
                    float rate, float volatility, global float *call, global float *put) {
  size_t i = get_global_id(0);
  float spread = volatility * sqrt(years[i]);
  float discounted = strike[i] * exp(-rate * years[i]);
  float d1 = log(spot[i] / discounted) / spread + 0.5f * spread;
  float price = spot[i] * normal_cdf(d1) - discounted * normal_cdf(d1 - spread);
  call[i] = price;
  put[i] = price - spot[i] + discounted;
}
