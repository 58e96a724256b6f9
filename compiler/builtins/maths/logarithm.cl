// Logarithms, and the inverse hyperbolic functions.
#include "compiler/builtins/maths/logarithm.h"

// log(1 + f) - f + addend. For a double, a division is shorter than the terms that it spares.
HELPER T log_tail(T f, T addend) {
#if BITS == 32
  return f * POLYNOMIAL(log, f) * f + addend;
#else
  T u = f / (0.5 * f + 1);
  T z = u * u;
  return u * ((POLYNOMIAL(atanh, z) * z + twelfth_parts[0]) * z - 0.5 * f) + addend;
#endif
}

OVERLOAD T __anydev_finish_log(T x, T result) {
  result = x < INFINITY ? result : x;
  result = x < 0 ? NAN : result;
  return x == 0 ? -INFINITY : result;
}

OVERLOAD T log(T x) {
  reduced_log parts = reduce_log(x);
  return __anydev_finish_log(x, parts.n * M_LN2 + log_tail(parts.f, parts.f));
}

OVERLOAD T log2(T x) {
  reduced_log parts = reduce_log(x);
  return __anydev_finish_log(x, log_tail(parts.f, parts.f) * M_LOG2E + parts.n);
}

OVERLOAD T log10(T x) {
  reduced_log parts = reduce_log(x);
  T rest = log_tail(parts.f, parts.f) * M_LOG10E + parts.n * log10_2_parts[1];
  return __anydev_finish_log(x, parts.n * log10_2_parts[0] + rest);
}

OVERLOAD T log1p(T x) {
  T rounded = 1 + x;
  T lost = (x - (rounded - 1)) * __anydev_reciprocal(rounded);
  reduced_log parts = reduce_log(rounded);
  T rest = parts.f + log_tail(parts.f, parts.n * ln2_parts[1] + lost);
  return rounded == 1 ? x : __anydev_finish_log(rounded, parts.n * ln2_parts[0] + rest);
}

// From here on, asinh(x) and acosh(x) are log(2x), and the square might overflow.
#define LARGE 0x1p30

OVERLOAD T asinh(T x) {
  T a = fabs(x);
  T excess = a * a / (1 + sqrt(a * a + 1));
  return copysign(log1p(a + (a < LARGE ? excess : -1)) + (a < LARGE ? 0 : M_LN2), x);
}

OVERLOAD T acosh(T x) {
  T t = x - 1;
  T root = sqrt(t * t + 2 * t);
  T result = log1p(t + (x < LARGE ? root : 0)) + (x < LARGE ? 0 : M_LN2);
  return x < 1 ? NAN : result;
}

OVERLOAD T atanh(T x) {
  T a = fabs(x);
  return copysign(0.5 * log1p(2 * a / (1 - a)), x);
}
