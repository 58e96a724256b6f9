// The tests of floating numbers. Like the operators, they give 1 for a scalar and -1 in a vector.
#include "compiler/builtins/types.h"

#define SMALLEST_NORMAL (T)(BITS == 16 ? HALF_MIN : BITS == 32 ? FLT_MIN : DBL_MIN)

#define DEFINE(Truth, V, Bits)                                                        \
  OVERLOAD Truth isequal(V x, V y) { return x == y; }                                 \
  OVERLOAD Truth isnotequal(V x, V y) { return x != y; }                              \
  OVERLOAD Truth isgreater(V x, V y) { return x > y; }                                \
  OVERLOAD Truth isgreaterequal(V x, V y) { return x >= y; }                          \
  OVERLOAD Truth isless(V x, V y) { return x < y; }                                   \
  OVERLOAD Truth islessequal(V x, V y) { return x <= y; }                             \
  OVERLOAD Truth islessgreater(V x, V y) { return (x < y) | (x > y); }                \
  OVERLOAD Truth isordered(V x, V y) { return (x == x) & (y == y); }                  \
  OVERLOAD Truth isunordered(V x, V y) { return (x != x) | (y != y); }                \
  OVERLOAD Truth isnan(V x) { return x != x; }                                        \
  OVERLOAD Truth isinf(V x) { return __builtin_elementwise_abs(x) == (T)INFINITY; }   \
  OVERLOAD Truth isfinite(V x) { return __builtin_elementwise_abs(x) < (T)INFINITY; } \
  OVERLOAD Truth isnormal(V x) {                                                      \
    return isfinite(x) & (__builtin_elementwise_abs(x) >= SMALLEST_NORMAL);           \
  }                                                                                   \
  OVERLOAD Truth signbit(V x) { return AS(Bits, x) < (Bits)0; }
#define FOR_VECTOR(n) DEFINE(SIGNED(n), VECTOR(n), SIGNED(n))
DEFINE(int, T, SIGNED())
FOR_VECTOR_WIDTHS(FOR_VECTOR)
