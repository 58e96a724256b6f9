// The geometric functions, and hypot.
#include "compiler/builtins/maths/maths.h"

OVERLOAD T dot(T p, T q) { return p * q; }
OVERLOAD T dot(VECTOR(2) p, VECTOR(2) q) { return p.y * q.y + dot(p.x, q.x); }
OVERLOAD T dot(VECTOR(3) p, VECTOR(3) q) { return p.z * q.z + dot(p.xy, q.xy); }
OVERLOAD T dot(VECTOR(4) p, VECTOR(4) q) { return p.w * q.w + dot(p.xyz, q.xyz); }

OVERLOAD VECTOR(3) cross(VECTOR(3) p, VECTOR(3) q) { return p.yzx * q.zxy - p.zxy * q.yzx; }
OVERLOAD VECTOR(4) cross(VECTOR(4) p, VECTOR(4) q) { return (VECTOR(4))(cross(p.xyz, q.xyz), 0); }

OVERLOAD T length(T p) { return fabs(p); }
OVERLOAD T distance(T p, T q) { return fabs(p - q); }
OVERLOAD T normalize(T p) { return p == 0 || p != p ? p : copysign(1.0, p); }

// A sum of squares that overflowed, or lost digits to underflow, is made again at another scale.
HELPER bool is_sound(T square) {
  return (square > BY_TYPE(0x1p-100, 0x1p-960)) & (square <= HIGHEST);
}

HELPER T scale_for(T square) {
  return square < 1 ? BY_TYPE(0x1p100, 0x1p600) : BY_TYPE(0x1p-66, 0x1p-514);
}

#define LENGTHS(n)                                                                   \
  OVERLOAD T length(VECTOR(n) p) {                                                   \
    T square = dot(p, p), unscale = 1;                                               \
    if (__builtin_expect(!is_sound(square), false)) {                                \
      p *= scale_for(square);                                                        \
      unscale = 1 / scale_for(square);                                               \
      square = dot(p, p);                                                            \
    }                                                                                \
    return sqrt(square) * unscale;                                                   \
  }                                                                                  \
  OVERLOAD T distance(VECTOR(n) p, VECTOR(n) q) { return length(p - q); }            \
  OVERLOAD VECTOR(n) normalize(VECTOR(n) p) {                                        \
    T square = dot(p, p);                                                            \
    if (__builtin_expect(!is_sound(square), false)) {                                \
      p *= scale_for(square);                                                        \
      if (isinf(dot(p, p))) p = copysign(isinf(p) ? (VECTOR(n))1 : (VECTOR(n))0, p); \
      square = dot(p, p) == 0 ? 1 : dot(p, p);                                       \
    }                                                                                \
    return p * rsqrt(square);                                                        \
  }
LENGTHS(2)
LENGTHS(3)
LENGTHS(4)

OVERLOAD T hypot(T x, T y) {
  T result = length((VECTOR(2))(x, y));
  return isinf(x) | isinf(y) ? INFINITY : result;
}

#if BITS == 32
#define FAST(n)                                                                     \
  OVERLOAD T fast_length(VECTOR(n) p) { return half_sqrt(dot(p, p)); }              \
  OVERLOAD T fast_distance(VECTOR(n) p, VECTOR(n) q) { return fast_length(p - q); } \
  OVERLOAD VECTOR(n) fast_normalize(VECTOR(n) p) {                                  \
    return p * half_rsqrt(dot(p, p) == 0 ? 1 : dot(p, p));                          \
  }
FAST()
FAST(2)
FAST(3)
FAST(4)
#endif
