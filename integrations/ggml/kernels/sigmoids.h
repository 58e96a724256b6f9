// What the activations share with the products that are gated.

#define SIGMOID_OF(x) (1 / (1 + exp(-(x))))

// GELU's usual form has (1 + tanh(y)) / 2, which is the sigmoid of 2y.
#define GELU_SLOPE(x) (1.5957691f * (x) * (1 + 0.044715f * (x) * (x)))

// `formula` is SILU or GELU.
INLINE float gate_factor(int formula, float gate) {
  return gate * SIGMOID_OF(formula == GELU ? GELU_SLOPE(gate) : gate);
}
