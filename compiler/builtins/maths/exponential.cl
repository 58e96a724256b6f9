// Exponentials, and the hyperbolic functions.
#include "compiler/builtins/maths/exponential.h"

OVERLOAD T exp(T x) {
  x = at_least(at_most(x, EXP_HIGHEST), EXP_LOWEST);
  reduced_power power = reduce_power(x, M_LOG2E, ln2_parts);
  return exp_of(power.n, power.r);
}

OVERLOAD T exp2(T x) {
  x = at_least(at_most(x, EXP_HIGHEST * M_LOG2E), EXP_LOWEST * M_LOG2E);
  T rounded = x + ROUNDER;
  return exp_of(bits_of(rounded), (x - (rounded - ROUNDER)) * M_LN2);
}

OVERLOAD T exp10(T x) {
  x = at_least(at_most(x, EXP_HIGHEST * M_LOG10E), EXP_LOWEST * M_LOG10E);
  reduced_power power = reduce_power(x, log2_10_parts[0], log10_2_parts);
  return exp_of(power.n, power.r * M_LN10);
}

// (e^x - 1) / 4, which never overflows, but loses digits of a denormal. x is at least -40.
HELPER T quarter_expm1(T x) {
  reduced_power power = reduce_power(at_most(x, EXP_HIGHEST), M_LOG2E, ln2_parts);
  T scale = power_of_two(power.n - 2);
  return scale * small_expm1(power.r) + (scale - 0.25);
}

// For a function that is x itself near zero.
HELPER T unless_tiny(T x, T result) {
  return fabs(x) < 0x1p-60 ? x : result;
}

OVERLOAD T expm1(T x) {
  return unless_tiny(x, 4 * quarter_expm1(at_least(x, -40.0)));
}

OVERLOAD T sinh(T x) {
  T q = quarter_expm1(fabs(x));
  return unless_tiny(x, copysign(2 * q + q * __anydev_reciprocal(2 * q + 0.5), x));
}

OVERLOAD T cosh(T x) {
  T quarter = quarter_expm1(fabs(x)) + 0.25;
  return 2 * quarter + 0.125 * __anydev_reciprocal(quarter);
}

OVERLOAD T tanh(T x) {
  T q = quarter_expm1(2 * fabs(x));
  return unless_tiny(x, copysign(q / (q + 0.5), x));
}
