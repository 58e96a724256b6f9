// The integer functions, and `any` and `all`.
#include "compiler/builtins/types.h"

#define DEFINE(n)                                                                         \
  OVERLOAD UNSIGNED(n) abs_diff(VECTOR(n) x, VECTOR(n) y) {                               \
    return AS(UNSIGNED(n), __builtin_elementwise_max(x, y)) -                             \
           AS(UNSIGNED(n), __builtin_elementwise_min(x, y));                              \
  }                                                                                       \
  OVERLOAD UNSIGNED(n) abs(VECTOR(n) x) { return abs_diff(x, (VECTOR(n))0); }             \
  OVERLOAD VECTOR(n) add_sat(VECTOR(n) x, VECTOR(n) y) {                                  \
    return __builtin_elementwise_add_sat(x, y);                                           \
  }                                                                                       \
  OVERLOAD VECTOR(n) sub_sat(VECTOR(n) x, VECTOR(n) y) {                                  \
    return __builtin_elementwise_sub_sat(x, y);                                           \
  }                                                                                       \
  OVERLOAD VECTOR(n) hadd(VECTOR(n) x, VECTOR(n) y) { return (x & y) + ((x ^ y) >> 1); }  \
  OVERLOAD VECTOR(n) rhadd(VECTOR(n) x, VECTOR(n) y) { return (x | y) - ((x ^ y) >> 1); } \
  OVERLOAD VECTOR(n) rotate(VECTOR(n) x, VECTOR(n) count) {                               \
    return __builtin_elementwise_fshl(x, x, count);                                       \
  }                                                                                       \
  OVERLOAD VECTOR(n) popcount(VECTOR(n) x) { return __builtin_elementwise_popcount(x); }
FOR_WIDTHS(DEFINE)

OVERLOAD T clz(T x) { return __builtin_clzg((UNSIGNED())x, BITS); }
OVERLOAD T ctz(T x) { return __builtin_ctzg((UNSIGNED())x, BITS); }

#define WIDE_char short
#define WIDE_uchar ushort
#define WIDE_short int
#define WIDE_ushort uint
#define WIDE_int long
#define WIDE_uint ulong
#define WIDE_long __int128
#define WIDE_ulong unsigned __int128
typedef JOIN(WIDE_, T) wide;

OVERLOAD T mul_hi(T x, T y) { return (wide)((wide)x * (wide)y) >> BITS; }
OVERLOAD T mad_hi(T x, T y, T z) { return (UNSIGNED())mul_hi(x, y) + (UNSIGNED())z; }

OVERLOAD T mad_sat(T x, T y, T z) {
  wide exact = (wide)x * (wide)y + (wide)z;
  return __builtin_elementwise_min(__builtin_elementwise_max(exact, (wide)LOWEST), (wide)HIGHEST);
}

#if BITS < 64
OVERLOAD wide upsample(T high, UNSIGNED() low) { return (wide)high << BITS | low; }
#endif

// Factors of more than 24 bits may give any result, and no target multiplies fewer bits faster.
#if BITS == 32
#define PRODUCTS(n)                                                                        \
  OVERLOAD VECTOR(n) mad24(VECTOR(n) x, VECTOR(n) y, VECTOR(n) z) {                        \
    return AS(VECTOR(n), AS(uint##n, x) * AS(uint##n, y) + AS(uint##n, z));                \
  }                                                                                        \
  OVERLOAD VECTOR(n) mul24(VECTOR(n) x, VECTOR(n) y) { return mad24(x, y, (VECTOR(n))0); }
FOR_WIDTHS(PRODUCTS)
#endif

#if LOWEST < 0
OVERLOAD int any(T x) { return x < 0; }
OVERLOAD int all(T x) { return x < 0; }

#define TOP_BITS(n)                                               \
  OVERLOAD int any(VECTOR(n) x) {                                 \
    T merged = 0;                                                 \
    _Pragma("unroll") for (int i = 0; i < n; i++) merged |= x[i]; \
    return merged < 0;                                            \
  }                                                               \
  OVERLOAD int all(VECTOR(n) x) { return !any(~x); }
FOR_VECTOR_WIDTHS(TOP_BITS)
#endif
