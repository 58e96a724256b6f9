// Remainders, which are exact.
#include "compiler/builtins/maths/maths.h"

#define RADIX 0x1p20
#define MOST_DIGITS ((2 * BIAS + FRACTION_BITS) / 20 + 1)

typedef struct {
  T rest;
  int last_digit; // of the quotient
} division;

// Long division of |x| by |y|. Most quotients have one digit. A small unit is scaled for its step,
// since a device may flush the denormals that the step passes through.
HELPER division divide(T x, T y, bool to_nearest) {
  T rest = fabs(x), divisor = fabs(y);
  if (rest < INFINITY && divisor == INFINITY) return (division){rest, 0};
  // Unlike a comparison with 0, which may become a test of bits, this also stops a flushed denormal.
  if (!(rest < INFINITY && divisor * 2 > divisor)) return (division){NAN, 0};
  // The digits are counted, so that the loops end whichever of their operations flush.
  T unit = divisor;
  int later_digits = 0;
  for (; rest > unit * RADIX && later_digits < MOST_DIGITS; later_digits++) {
    unit *= RADIX;
  }
  for (;; unit /= RADIX, later_digits--) {
    bool is_small = unit < SMALLEST_NORMAL * 0x1p60;
    T up = is_small ? 0x1p60 : 1, down = is_small ? 0x1p-60 : 1;
    // A device may flush the unit for just one of several uses, so it has only this one.
    T step = unit * up;
    rest *= up;
    // A device's quotient may fall short of a whole number, as well as be rounded up to one.
    T digit = trunc(rest / step);
    digit += fused(-digit, step, rest) >= step;
    rest = fused(-digit, step, rest);
    bool was_rounded_up = rest < 0;
    rest += was_rounded_up ? step : 0;
    if (!later_digits) {
      int last = (int)digit - was_rounded_up;
      T to_next = step - rest;
      bool is_next = to_nearest && (rest > to_next || (rest == to_next && last & 1));
      return (division){(is_next ? -to_next : rest) * down, last + is_next};
    }
    rest *= down;
  }
}

OVERLOAD T fmod(T x, T y) {
  return copysign(divide(x, y, false).rest, x);
}

OVERLOAD T remainder(T x, T y) {
  return negated_if(divide(x, y, true).rest, bits_of(x));
}

#define REMQUO(space)                                      \
  OVERLOAD T remquo(T x, T y, space int *quotient) {       \
    division result = divide(x, y, true);                  \
    int low_bits = result.last_digit & 127;                \
    *quotient = (x < 0) == (y < 0) ? low_bits : -low_bits; \
    return negated_if(result.rest, bits_of(x));            \
  }
FOR_WRITABLE_SPACES(REMQUO)
