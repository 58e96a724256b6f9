// The maths and common functions that are an instruction or a formula.
#include "compiler/builtins/types.h"

#define UNARY(n, name, operation)                                                       \
  OVERLOAD VECTOR(n) name(VECTOR(n) x) { return __builtin_elementwise_##operation(x); }
FOR_WIDTHS(UNARY, ceil, ceil)
FOR_WIDTHS(UNARY, fabs, abs)
FOR_WIDTHS(UNARY, floor, floor)
FOR_WIDTHS(UNARY, rint, roundeven)
FOR_WIDTHS(UNARY, round, round)
FOR_WIDTHS(UNARY, sqrt, sqrt)
FOR_WIDTHS(UNARY, trunc, trunc)

#define BINARY(n, name, operation)                    \
  OVERLOAD VECTOR(n) name(VECTOR(n) x, VECTOR(n) y) { \
    return __builtin_elementwise_##operation(x, y);   \
  }
FOR_WIDTHS(BINARY, copysign, copysign)
FOR_WIDTHS(BINARY, fmax, maxnum)
FOR_WIDTHS(BINARY, fmin, minnum)

#define PRODUCTS(n)                                                                         \
  OVERLOAD VECTOR(n) fma(VECTOR(n) a, VECTOR(n) b, VECTOR(n) c) {                           \
    return __builtin_elementwise_fma(a, b, c);                                              \
  }                                                                                         \
  OVERLOAD VECTOR(n) mad(VECTOR(n) a, VECTOR(n) b, VECTOR(n) c) { return a * b + c; }       \
  OVERLOAD VECTOR(n) mix(VECTOR(n) x, VECTOR(n) y, VECTOR(n) a) { return x + (y - x) * a; }
FOR_WIDTHS(PRODUCTS)

OVERLOAD T degrees(T radians) { return (T)(180 / M_PI) * radians; }
OVERLOAD T radians(T degrees) { return (T)(M_PI / 180) * degrees; }
OVERLOAD T fdim(T x, T y) { return x <= y ? 0 : x - y; }
OVERLOAD T maxmag(T x, T y) { return fabs(x) > fabs(y) ? x : fabs(y) > fabs(x) ? y : fmax(x, y); }
OVERLOAD T minmag(T x, T y) { return fabs(x) < fabs(y) ? x : fabs(y) < fabs(x) ? y : fmin(x, y); }
OVERLOAD T sign(T x) { return x != x ? 0 : copysign((T)(x != 0), x); }
OVERLOAD T step(T edge, T x) { return x < edge ? 0 : 1; }

OVERLOAD T smoothstep(T low, T high, T x) {
  T t = fmin(fmax((x - low) / (high - low), (T)0), (T)1);
  return t * t * (3 - 2 * t);
}

OVERLOAD T nan(UNSIGNED() code) { return AS(T, (UNSIGNED())(AS(UNSIGNED(), (T)NAN) | code)); }

OVERLOAD T nextafter(T x, T y) {
  if (x != x || y != y) return x + y;
  if (x == y) return y;
  if (x == 0) return copysign(AS(T, (UNSIGNED())1), y);
  return AS(T, (UNSIGNED())(AS(UNSIGNED(), x) + ((x < y) == (x > 0) ? 1 : -1)));
}

// The subtraction alone would give 1 for a tiny negative number.
#define FRACTIONS(space)                                           \
  OVERLOAD T fract(T x, space T *whole) {                          \
    *whole = floor(x);                                             \
    if (x == 0 || fabs(x) == INFINITY) return copysign((T)0, x);   \
    T fraction = x - floor(x);                                     \
    return fraction == 1 ? nextafter((T)1, (T)0) : fraction;       \
  }                                                                \
  OVERLOAD T modf(T x, space T *whole) {                           \
    *whole = trunc(x);                                             \
    return copysign(fabs(x) == INFINITY ? (T)0 : x - trunc(x), x); \
  }
FOR_WRITABLE_SPACES(FRACTIONS)
