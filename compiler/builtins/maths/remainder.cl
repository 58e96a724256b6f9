// Remainders, which are exact.
#include "compiler/builtins/maths/maths.h"

#define RADIX 0x1p20

typedef struct {
  T rest;
  int last_digit; // of the quotient
} division;

// Long division of |x| by |y|. Most quotients have one digit.
HELPER division divide(T x, T y) {
  T rest = fabs(x), divisor = fabs(y);
  if (!(rest < INFINITY && divisor > 0)) return (division){NAN, 0};
  if (rest < divisor) return (division){rest, 0};
  T unit = divisor;
  while (rest > unit * RADIX) {
    unit *= RADIX;
  }
  for (;; unit /= RADIX) {
    T digit = trunc(rest / unit);
    rest = fused(-digit, unit, rest);
    bool was_rounded_up = rest < 0;
    rest += was_rounded_up ? unit : 0;
    if (unit == divisor) return (division){rest, (int)digit - was_rounded_up};
  }
}

HELPER division divide_to_nearest(T x, T y) {
  division result = divide(x, y);
  T to_next = fabs(y) - result.rest;
  bool is_next = result.rest > to_next || (result.rest == to_next && result.last_digit & 1);
  return is_next ? (division){-to_next, result.last_digit + 1} : result;
}

OVERLOAD T fmod(T x, T y) {
  return copysign(divide(x, y).rest, x);
}

OVERLOAD T remainder(T x, T y) {
  return negated_if(divide_to_nearest(x, y).rest, bits_of(x));
}

#define REMQUO(space)                                      \
  OVERLOAD T remquo(T x, T y, space int *quotient) {       \
    division result = divide_to_nearest(x, y);             \
    int low_bits = result.last_digit & 127;                \
    *quotient = (x < 0) == (y < 0) ? low_bits : -low_bits; \
    return negated_if(result.rest, bits_of(x));            \
  }
FOR_WRITABLE_SPACES(REMQUO)
