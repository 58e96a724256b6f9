// The native_ and half_ functions, which may be less accurate than the others, but need not be.
#include "compiler/builtins/types.h"

#define BOTH(name, parameters, value)                       \
  OVERLOAD float native_##name parameters { return value; } \
  OVERLOAD float half_##name parameters { return value; }
#define UNARY(name) BOTH(name, (float x), name(x))

UNARY(cos) UNARY(exp) UNARY(exp2) UNARY(exp10) UNARY(log) UNARY(log2) UNARY(log10) UNARY(rsqrt)
UNARY(sin) UNARY(sqrt) UNARY(tan)
BOTH(divide, (float x, float y), x / y)
BOTH(powr, (float x, float y), powr(x, y))
BOTH(recip, (float x), 1 / x)
