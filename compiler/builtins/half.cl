// The maths and geometric functions of half, which round what those of float give.
#include "compiler/builtins/types.h"

#define UNARY(name)                                     \
  OVERLOAD float name(float x);                         \
  OVERLOAD half name(half x) { return name((float)x); }
UNARY(acos) UNARY(acosh) UNARY(acospi) UNARY(asin) UNARY(asinh) UNARY(asinpi) UNARY(atan)
UNARY(atanh) UNARY(atanpi) UNARY(cbrt) UNARY(cos) UNARY(cosh) UNARY(cospi) UNARY(erf) UNARY(erfc)
UNARY(exp) UNARY(exp2) UNARY(exp10) UNARY(expm1) UNARY(lgamma) UNARY(log) UNARY(log2) UNARY(log10)
UNARY(log1p) UNARY(logb) UNARY(rsqrt) UNARY(sin) UNARY(sinh) UNARY(sinpi) UNARY(tan) UNARY(tanh)
UNARY(tanpi) UNARY(tgamma)

#define BINARY(name)                                                      \
  OVERLOAD float name(float x, float y);                                  \
  OVERLOAD half name(half x, half y) { return name((float)x, (float)y); }
BINARY(atan2) BINARY(atan2pi) BINARY(fmod) BINARY(hypot) BINARY(pow) BINARY(powr) BINARY(remainder)

#define WITH_INTEGER(name, Integer)                                   \
  OVERLOAD float name(float x, Integer n);                            \
  OVERLOAD half name(half x, Integer n) { return name((float)x, n); }
WITH_INTEGER(ldexp, int) WITH_INTEGER(pown, int) WITH_INTEGER(rootn, int)

OVERLOAD int ilogb(float x);
OVERLOAD int ilogb(half x) { return ilogb((float)x); }

OVERLOAD float sincos(float x, private float *cosine);

#define WITH_OUTPUT(space)                                      \
  WITH_INTEGER(frexp, space int *)                              \
  WITH_INTEGER(lgamma_r, space int *)                           \
  OVERLOAD float remquo(float x, float y, space int *quotient); \
  OVERLOAD half remquo(half x, half y, space int *quotient) {   \
    return remquo((float)x, (float)y, quotient);                \
  }                                                             \
  OVERLOAD half sincos(half x, space half *cosine) {            \
    float precise_cosine;                                       \
    half sine = sincos((float)x, &precise_cosine);              \
    *cosine = precise_cosine;                                   \
    return sine;                                                \
  }
FOR_WRITABLE_SPACES(WITH_OUTPUT)

#define GEOMETRIC(n)                                                                               \
  OVERLOAD float dot(float##n p, float##n q);                                                      \
  OVERLOAD half dot(half##n p, half##n q) {                                                        \
    return dot(convert_float##n(p), convert_float##n(q));                                          \
  }                                                                                                \
  OVERLOAD float length(float##n p);                                                               \
  OVERLOAD half length(half##n p) { return length(convert_float##n(p)); }                          \
  OVERLOAD half distance(half##n p, half##n q) {                                                   \
    return length(convert_float##n(p) - convert_float##n(q));                                      \
  }                                                                                                \
  OVERLOAD float##n normalize(float##n p);                                                         \
  OVERLOAD half##n normalize(half##n p) { return convert_half##n(normalize(convert_float##n(p))); }
GEOMETRIC() GEOMETRIC(2) GEOMETRIC(3) GEOMETRIC(4)

#define CROSS(n)                                                             \
  OVERLOAD float##n cross(float##n p, float##n q);                           \
  OVERLOAD half##n cross(half##n p, half##n q) {                             \
    return convert_half##n(cross(convert_float##n(p), convert_float##n(q))); \
  }
CROSS(3) CROSS(4)
