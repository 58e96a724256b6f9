// min, max and clamp. What they make of a NaN is left open, so they do as fmin and fmax.
#include "compiler/builtins/types.h"

#if IS_FLOATING
#define LESSER __builtin_elementwise_minnum
#define GREATER __builtin_elementwise_maxnum
#else
#define LESSER __builtin_elementwise_min
#define GREATER __builtin_elementwise_max
#endif

#define DEFINE(n, Bound)                                                                          \
  OVERLOAD VECTOR(n) min(VECTOR(n) x, Bound y) { return LESSER(x, (VECTOR(n))y); }                \
  OVERLOAD VECTOR(n) max(VECTOR(n) x, Bound y) { return GREATER(x, (VECTOR(n))y); }               \
  OVERLOAD VECTOR(n) clamp(VECTOR(n) x, Bound low, Bound high) { return min(max(x, low), high); }
#define WITH_OWN_WIDTH(n) DEFINE(n, VECTOR(n))
FOR_WIDTHS(WITH_OWN_WIDTH)
FOR_VECTOR_WIDTHS(DEFINE, T)
