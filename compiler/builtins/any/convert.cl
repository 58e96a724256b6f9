// Conversions to T.
#include "compiler/builtins/types.h"

#define CONVERT(n, suffix) JOIN(JOIN(convert_, VECTOR(n)), suffix)

#define PLAIN_VECTOR(n, From)                                                                  \
  OVERLOAD VECTOR(n) CONVERT(n, )(From##n x) { return __builtin_convertvector(x, VECTOR(n)); }
#define PLAIN(From)                               \
  OVERLOAD T CONVERT(, )(From x) { return (T)x; } \
  FOR_VECTOR_WIDTHS(PLAIN_VECTOR, From)
FOR_INTEGER_TYPES(PLAIN)
FOR_FLOATING_TYPES(PLAIN)

#if IS_FLOATING

// The sign of `nearest - x`, with no rounding.
#define INTEGER_EXCESS(From)                                            \
  HELPER int excess(T nearest, From x) {                                \
    if (nearest >= 2.0f * (FACT(PICK_HIGHEST, From) / 2 + 1)) return 1; \
    if (nearest < LOWEST) return -1;                                    \
    return ((From)nearest > x) - ((From)nearest < x);                   \
  }
#define FLOATING_EXCESS(From)                                                    \
  HELPER int excess(T nearest, From x) { return (nearest > x) - (nearest < x); }
FOR_INTEGER_TYPES(INTEGER_EXCESS)
FOR_FLOATING_TYPES(FLOATING_EXCESS)

// The neighbour above x if `direction` is 1, or below if it is -1. Rounding keeps the sign, so this
// never has to cross zero.
HELPER T step_from(T x, int direction) {
  SIGNED() bits = AS(SIGNED(), x);
  return AS(T, (SIGNED())(bits + (bits < 0 ? -direction : direction)));
}

#define ROUNDING(From)                                                                           \
  OVERLOAD T CONVERT(, _rte)(From x) { return (T)x; }                                            \
  OVERLOAD T CONVERT(, _rtp)(From x) { return step_from((T)x, excess((T)x, x) < 0); }            \
  OVERLOAD T CONVERT(, _rtn)(From x) { return step_from((T)x, -(excess((T)x, x) > 0)); }         \
  OVERLOAD T CONVERT(, _rtz)(From x) { return x < 0 ? CONVERT(, _rtp)(x) : CONVERT(, _rtn)(x); }
FOR_INTEGER_TYPES(ROUNDING)
FOR_FLOATING_TYPES(ROUNDING)

#else

#define SATURATE_INTEGER(From)                                                                \
  OVERLOAD T CONVERT(, _sat)(From x) {                                                        \
    if (FACT(PICK_HIGHEST, From) > (ulong)HIGHEST) x = x > (From)HIGHEST ? (From)HIGHEST : x; \
    if (FACT(PICK_LOWEST, From) < (long)LOWEST) x = x < (From)LOWEST ? (From)LOWEST : x;      \
    return (T)x;                                                                              \
  }
// HIGHEST may have more digits than a float, but the power of two after it has one.
#define SATURATE_FLOATING(From)                                      \
  OVERLOAD T CONVERT(, _sat)(From x) {                               \
    T converted = (T)x;                                              \
    converted = x >= 2.0f * (HIGHEST / 2 + 1) ? HIGHEST : converted; \
    converted = x <= (float)LOWEST ? LOWEST : converted;             \
    return x == x ? converted : 0;                                   \
  }
FOR_INTEGER_TYPES(SATURATE_INTEGER)
FOR_FLOATING_TYPES(SATURATE_FLOATING)

#define MODE(From, mode, whole)                                               \
  OVERLOAD T CONVERT(, mode)(From x) { return (T)whole; }                     \
  OVERLOAD T CONVERT(, _sat##mode)(From x) { return CONVERT(, _sat)(whole); }
#define INTEGER_MODES(From)                                                       \
  MODE(From, _rte, x) MODE(From, _rtp, x) MODE(From, _rtn, x) MODE(From, _rtz, x)
#define FLOATING_MODES(From)                           \
  MODE(From, _rte, __builtin_elementwise_roundeven(x)) \
  MODE(From, _rtp, __builtin_elementwise_ceil(x))      \
  MODE(From, _rtn, __builtin_elementwise_floor(x))     \
  MODE(From, _rtz, x)
FOR_INTEGER_TYPES(INTEGER_MODES)
FOR_FLOATING_TYPES(FLOATING_MODES)

#endif
