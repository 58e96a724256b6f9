// Powers and roots.
#include "compiler/builtins/maths/exponential.h"
#include "compiler/builtins/maths/logarithm.h"

// `magnitude` is |x|^y if x is finite and not zero. y is a number, and not zero.
HELPER T signed_power(T x, T magnitude, bool y_is_negative, bool y_is_odd) {
  T a = fabs(x);
  T extreme = (a == 0) == y_is_negative ? INFINITY : 0;
  magnitude = is_positive_and_finite(a) ? magnitude : a == a ? extreme : a;
  return y_is_odd ? copysign(magnitude, x) : magnitude;
}

HELPER T any_power(T x, T y) {
  T magnitude = exp_of(product(precise_log(fabs(x)), y));
  if (is_positive_and_finite(x) & isfinite(y)) return magnitude;
  bool is_whole = trunc(y) == y;
  T result = signed_power(x, magnitude, y < 0, is_whole & (trunc(0.5 * y) != 0.5 * y));
  result = (y != y) | (is_positive_and_finite(-x) & !is_whole) ? NAN : result;
  return (y == 0) | (x == 1) | ((x == -1) & isinf(y)) ? 1 : result;
}

// Many powers in real kernels are squares, and a constant 2 leaves only the product.
OVERLOAD T pow(T x, T y) {
  T result = any_power(x, y);
  return y == 2 ? x * x : result;
}

// Its special cases are just those of e^(y log(x)).
OVERLOAD T powr(T x, T y) {
  pair logarithm = precise_log(x);
  T extreme = x == 0 ? -INFINITY : x > 0 ? x : NAN;
  logarithm.high = is_positive_and_finite(x) ? logarithm.high : extreme;
  return exp_of(product(logarithm, y));
}

OVERLOAD T pown(T x, int n) {
#if BITS == 32
  pair y = exact_sum((T)(n / 256 * 256), (T)(n % 256));
#else
  T y = n;
#endif
  T magnitude = exp_of(product(precise_log(fabs(x)), y));
  T result = signed_power(x, magnitude, n < 0, n & 1);
  return n == 0 ? 1 : n == 2 ? x * x : result;
}

OVERLOAD T rootn(T x, int n) {
  T inverse = 1 / (T)n;
  pair y = {inverse, fused(-inverse, n, 1) * inverse};
  T magnitude = exp_of(product(precise_log(fabs(x)), y));
  bool is_negative = bits_of(x) > SIGN_BIT; // even where denormals compare as zero
  return (n == 0) | (is_negative & !(n & 1)) ? NAN : signed_power(x, magnitude, n < 0, n & 1);
}

OVERLOAD T cbrt(T x) {
  return rootn(x, 3);
}

OVERLOAD T rsqrt(T x) {
  return 1 / sqrt(x);
}

OVERLOAD T __anydev_reciprocal(T x) {
  return 1 / x;
}
