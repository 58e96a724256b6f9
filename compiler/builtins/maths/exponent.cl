// Taking a number apart at its exponent, and putting one together.
#include "compiler/builtins/maths/maths.h"

#define EXPONENT_MASK bits_of(INFINITY)

typedef struct {
  T fraction;
  int exponent;
} parts;

HELPER parts take_apart(T x) {
  bool is_denormal = fabs(x) < SMALLEST_NORMAL;
  word bits = bits_of(is_denormal ? copysign(raised(fabs(x)), x) : x);
  int exponent = (int)((bits & EXPONENT_MASK) >> FRACTION_BITS) - (BIAS - 1);
  T fraction = from_bits((bits & ~EXPONENT_MASK) | bits_of(0.5));
  if (!is_positive_and_finite(fabs(x))) return (parts){x, 0};
  return (parts){fraction, exponent - (is_denormal ? 60 : 0)};
}

#define FREXP(space)                           \
  OVERLOAD T frexp(T x, space int *exponent) { \
    *exponent = take_apart(x).exponent;        \
    return take_apart(x).fraction;             \
  }
FOR_WRITABLE_SPACES(FREXP)

OVERLOAD T ldexp(T x, int n) {
  parts given = take_apart(x);
  int limit = 2 * (BIAS - 1);
  return scaled(given.fraction, clamp(given.exponent + clamp(n, -4096, 4096), -limit, limit));
}

OVERLOAD int ilogb(T x) {
  if (x != x) return FP_ILOGBNAN;
  return x == 0 ? FP_ILOGB0 : isinf(x) ? INT_MAX : take_apart(x).exponent - 1;
}

OVERLOAD T logb(T x) {
  return x == 0 ? -INFINITY : isfinite(x) ? take_apart(x).exponent - 1 : fabs(x);
}
