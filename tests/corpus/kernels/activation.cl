// Four activation functions of a neural network, on weights that are stored as half.
typedef enum { LEAKY_RELU, GELU, SOFTPLUS, SIGMOID } function;

float4 activate(function which, float4 x) {
  switch (which) {
    case LEAKY_RELU:
      return x > 0.0f ? x : 0.125f * x;
    case GELU:
      return 0.5f * x * (1 + erf(x * M_SQRT1_2_F));
    case SOFTPLUS:
      return fmax(x, 0.0f) + log1p(exp(-fabs(x)));
    default:
      return 0.5f + 0.5f * tanh(x / 2);
  }
}

__kernel void activation(__global const half *in, __global float *out) {
  const size_t i = get_global_id(0), which = get_global_id(1);
  vstore4(activate(which, vload_half4(i, in)), which * get_global_size(0) + i, out);
}
