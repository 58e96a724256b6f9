// OpenCL C's scalar types and built-in functions, in C++17 that includes no header.
namespace clc {

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
typedef unsigned long size_t;
typedef unsigned long uintptr_t;
typedef long ptrdiff_t;
typedef long intptr_t;
typedef uint cl_mem_fence_flags;

#define INLINE static inline __attribute__((always_inline))

// ---- Work-items

struct __work_item {
  uint dims;
  size_t global_id[3], global_size[3], local_id[3], local_size[3], group_id[3];
};

#define WORK_ITEM_FUNCTION(name, value, otherwise) \
  INLINE size_t name(const __work_item &item, uint d) { return d < 3 ? (value) : (otherwise); }
WORK_ITEM_FUNCTION(get_global_id, item.global_id[d], 0)
WORK_ITEM_FUNCTION(get_global_size, item.global_size[d], 1)
WORK_ITEM_FUNCTION(get_global_offset, 0, 0)
WORK_ITEM_FUNCTION(get_local_id, item.local_id[d], 0)
WORK_ITEM_FUNCTION(get_local_size, item.local_size[d], 1)
WORK_ITEM_FUNCTION(get_group_id, item.group_id[d], 0)
WORK_ITEM_FUNCTION(get_num_groups, item.global_size[d] / item.local_size[d], 1)
INLINE uint get_work_dim(const __work_item &item) { return item.dims; }

// ---- Shifts, which the translator writes as `a << __shift() << b` and `a <<= __shift() = b`

struct __shift_count {
  uint count;
};
struct __shift {
  constexpr __shift_count operator=(ulong count) const { return {(uint)count}; }
};
template <class T> struct __shifted {
  T value;
  constexpr T operator<<(ulong count) const { return value << (count & (sizeof(T) * 8 - 1)); }
  constexpr T operator>>(ulong count) const { return value >> (count & (sizeof(T) * 8 - 1)); }
};
template <class T> constexpr auto operator<<(T value, __shift) {
  return __shifted<decltype(+value)>{+value};
}
template <class T> constexpr auto operator>>(T value, __shift) {
  return __shifted<decltype(+value)>{+value};
}
template <class T> INLINE T &operator<<=(T &value, __shift_count by) {
  value = value << __shift() << by.count;
  return value;
}
template <class T> INLINE T &operator>>=(T &value, __shift_count by) {
  value = value >> __shift() >> by.count;
  return value;
}

// ---- Division, which the translator writes in the same way

template <class A, class B> constexpr auto __safe_divisor(A a, B b) {
  typedef decltype(a / b) T;
  if constexpr ((T)0.5 != 0) {
    return b;
  } else {
    bool overflows = (T)-1 < 0 && (T)b == (T)-1 && (T)a == (T)(1UL << (sizeof(T) * 8 - 1));
    return b == 0 || overflows ? (T)1 : (T)b;
  }
}
template <class B> struct __divisor {
  B value;
};
struct __divide {
  template <class B> constexpr __divisor<B> operator=(B b) const { return {b}; }
};
template <class A> struct __dividend {
  A a;
  template <class B> constexpr auto operator/(B b) const { return a / __safe_divisor(a, b); }
  template <class B> constexpr auto operator%(B b) const { return a % __safe_divisor(a, b); }
};
template <class A> constexpr __dividend<A> operator/(A a, __divide) { return {a}; }
template <class A> constexpr __dividend<A> operator%(A a, __divide) { return {a}; }
template <class A, class B> INLINE A &operator/=(A &a, __divisor<B> b) {
  a = a / __divide() / b.value;
  return a;
}
template <class A, class B> INLINE A &operator%=(A &a, __divisor<B> b) {
  a = a % __divide() % b.value;
  return a;
}

// ---- Maths

#define MATH_1(name)                                               \
  INLINE float name(float x) { return __builtin_##name##f(x); }    \
  INLINE double name(double x) { return __builtin_##name(x); }
#define MATH_2(name)                                                            \
  INLINE float name(float x, float y) { return __builtin_##name##f(x, y); }     \
  INLINE double name(double x, double y) { return __builtin_##name(x, y); }
MATH_1(acos) MATH_1(acosh) MATH_1(asin) MATH_1(asinh) MATH_1(atan) MATH_1(atanh) MATH_1(cbrt)
MATH_1(ceil) MATH_1(cos) MATH_1(cosh) MATH_1(erf) MATH_1(erfc) MATH_1(exp) MATH_1(exp2)
MATH_1(expm1) MATH_1(fabs) MATH_1(floor) MATH_1(lgamma) MATH_1(log) MATH_1(log10) MATH_1(log1p)
MATH_1(log2) MATH_1(logb) MATH_1(rint) MATH_1(round) MATH_1(sin) MATH_1(sinh) MATH_1(sqrt)
MATH_1(tan) MATH_1(tanh) MATH_1(tgamma) MATH_1(trunc)
MATH_2(atan2) MATH_2(copysign) MATH_2(fdim) MATH_2(fmod) MATH_2(hypot) MATH_2(nextafter)
MATH_2(pow) MATH_2(remainder)
INLINE float fma(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
INLINE double fma(double a, double b, double c) { return __builtin_fma(a, b, c); }
INLINE float ldexp(float x, int n) { return __builtin_ldexpf(x, n); }
INLINE double ldexp(double x, int n) { return __builtin_ldexp(x, n); }

#define REAL_FUNCTIONS(T)                                                                      \
  INLINE T fmin(T x, T y) { return x < y || y != y ? x : y; }                                  \
  INLINE T fmax(T x, T y) { return x > y || y != y ? x : y; }                                  \
  INLINE T min(T x, T y) { return y < x ? y : x; }                                             \
  INLINE T max(T x, T y) { return x < y ? y : x; }                                             \
  INLINE T clamp(T x, T low, T high) { return fmin(fmax(x, low), high); }                      \
  INLINE T mad(T a, T b, T c) { return a * b + c; }                                            \
  INLINE T mix(T x, T y, T a) { return x + (y - x) * a; }                                      \
  INLINE T rsqrt(T x) { return 1 / sqrt(x); }                                                  \
  INLINE T exp10(T x) { return pow((T)10, x); }                                                \
  INLINE T pown(T x, int n) { return (T)pow((double)x, (double)n); }                           \
  INLINE T powr(T x, T y) { return x < 0 ? (T)__builtin_nanf("") : pow(x, y); }                \
  INLINE T sign(T x) { return x > 0 ? 1 : x < 0 ? -1 : x == 0 ? x : 0; }                       \
  INLINE T step(T edge, T x) { return x < edge ? 0 : 1; }                                      \
  INLINE T degrees(T x) { return x * (T)57.29577951308232; }                                   \
  INLINE T radians(T x) { return x * (T)0.017453292519943295; }                                \
  INLINE T smoothstep(T low, T high, T x) {                                                    \
    T t = clamp((x - low) / (high - low), (T)0, (T)1);                                         \
    return t * t * (3 - 2 * t);                                                                \
  }                                                                                            \
  INLINE int isnan(T x) { return x != x; }                                                     \
  INLINE int isinf(T x) { return __builtin_isinf(x) != 0; }                                    \
  INLINE int isfinite(T x) { return __builtin_isfinite(x) != 0; }                              \
  INLINE int signbit(T x) { return __builtin_signbit(x) != 0; }                                \
  INLINE T select(T a, T b, long c) { return c ? b : a; }
REAL_FUNCTIONS(float)
REAL_FUNCTIONS(double)

#define LOOSE_1(name)                                        \
  INLINE float native_##name(float x) { return name(x); }    \
  INLINE float half_##name(float x) { return name(x); }
LOOSE_1(cos) LOOSE_1(exp) LOOSE_1(exp2) LOOSE_1(exp10) LOOSE_1(log) LOOSE_1(log2) LOOSE_1(log10)
LOOSE_1(rsqrt) LOOSE_1(sin) LOOSE_1(sqrt) LOOSE_1(tan)
INLINE float native_divide(float x, float y) { return x / y; }
INLINE float native_recip(float x) { return 1 / x; }
INLINE float native_powr(float x, float y) { return powr(x, y); }

// ---- Integers. U is the unsigned type of the same width, and W holds any product.

#define INTEGER_FUNCTIONS(T, U, W)                                                             \
  INLINE U abs(T x) { return x < 0 ? (U)0 - (U)x : (U)x; }                                     \
  INLINE U abs_diff(T x, T y) { return x < y ? (U)y - (U)x : (U)x - (U)y; }                    \
  INLINE T min(T x, T y) { return y < x ? y : x; }                                             \
  INLINE T max(T x, T y) { return x < y ? y : x; }                                             \
  INLINE T clamp(T x, T low, T high) { return min(max(x, low), high); }                        \
  INLINE T mul_hi(T x, T y) { return (T)((W)x * y >> sizeof(T) * 8); }                         \
  INLINE T popcount(T x) { return __builtin_popcountl((U)x); }                                 \
  INLINE T clz(T x) { return (x ? __builtin_clzl((U)x) : 64) - (64 - sizeof(T) * 8); }         \
  INLINE T rotate(T x, T n) {                                                                  \
    return (U)x << (n & (sizeof(T) * 8 - 1)) | (U)x >> (-(U)n & (sizeof(T) * 8 - 1));          \
  }                                                                                            \
  INLINE T select(T a, T b, long c) { return c ? b : a; }
INTEGER_FUNCTIONS(char, uchar, int)
INTEGER_FUNCTIONS(uchar, uchar, uint)
INTEGER_FUNCTIONS(short, ushort, int)
INTEGER_FUNCTIONS(ushort, ushort, uint)
INTEGER_FUNCTIONS(int, uint, long)
INTEGER_FUNCTIONS(uint, uint, ulong)
INTEGER_FUNCTIONS(long, ulong, __int128)
INTEGER_FUNCTIONS(ulong, ulong, unsigned __int128)
INLINE int mul24(int x, int y) { return (uint)x * y; }
INLINE uint mul24(uint x, uint y) { return x * y; }
INLINE int mad24(int x, int y, int z) { return (uint)x * y + z; }
INLINE uint mad24(uint x, uint y, uint z) { return x * y + z; }

// ---- Conversions

#define CONVERSIONS(T)                                                      \
  template <class From> INLINE T convert_##T(From x) { return (T)x; }       \
  template <class From> INLINE T as_##T(From x) {                           \
    static_assert(sizeof x == sizeof(T), "as_" #T " needs an equal size");  \
    T result;                                                               \
    __builtin_memcpy(&result, &x, sizeof result);                           \
    return result;                                                          \
  }
CONVERSIONS(char) CONVERSIONS(uchar) CONVERSIONS(short) CONVERSIONS(ushort) CONVERSIONS(int)
CONVERSIONS(uint) CONVERSIONS(long) CONVERSIONS(ulong) CONVERSIONS(float) CONVERSIONS(double)
INLINE int as_int(bool x) { return x; }
INLINE uint as_uint(bool x) { return x; }

// ---- Atomics

#define ATOMIC_FUNCTIONS(prefix, T)                                                            \
  INLINE T prefix##add(volatile T *p, T x) { return __sync_fetch_and_add(p, x); }              \
  INLINE T prefix##sub(volatile T *p, T x) { return __sync_fetch_and_sub(p, x); }              \
  INLINE T prefix##and(volatile T *p, T x) { return __sync_fetch_and_and(p, x); }              \
  INLINE T prefix##or(volatile T *p, T x) { return __sync_fetch_and_or(p, x); }                \
  INLINE T prefix##xor(volatile T *p, T x) { return __sync_fetch_and_xor(p, x); }              \
  INLINE T prefix##inc(volatile T *p) { return __sync_fetch_and_add(p, 1); }                   \
  INLINE T prefix##dec(volatile T *p) { return __sync_fetch_and_sub(p, 1); }                   \
  INLINE T prefix##xchg(volatile T *p, T x) { return __atomic_exchange_n(p, x, __ATOMIC_SEQ_CST); } \
  INLINE T prefix##cmpxchg(volatile T *p, T old, T x) {                                        \
    return __sync_val_compare_and_swap(p, old, x);                                             \
  }                                                                                            \
  INLINE T prefix##min(volatile T *p, T x) {                                                   \
    for (T old = *p;; old = *p)                                                                \
      if (old <= x || __sync_bool_compare_and_swap(p, old, x)) return old;                     \
  }                                                                                            \
  INLINE T prefix##max(volatile T *p, T x) {                                                   \
    for (T old = *p;; old = *p)                                                                \
      if (old >= x || __sync_bool_compare_and_swap(p, old, x)) return old;                     \
  }
ATOMIC_FUNCTIONS(atomic_, int)
ATOMIC_FUNCTIONS(atomic_, uint)
ATOMIC_FUNCTIONS(atom_, int)
ATOMIC_FUNCTIONS(atom_, uint)
ATOMIC_FUNCTIONS(atom_, long)
ATOMIC_FUNCTIONS(atom_, ulong)
INLINE void mem_fence(cl_mem_fence_flags) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }

#undef INLINE
#undef WORK_ITEM_FUNCTION
#undef MATH_1
#undef MATH_2
#undef REAL_FUNCTIONS
#undef LOOSE_1
#undef INTEGER_FUNCTIONS
#undef CONVERSIONS
#undef ATOMIC_FUNCTIONS

} // namespace clc
