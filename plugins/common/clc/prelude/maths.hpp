
// The prelude's maths, common, geometric and relational functions. Each is written for one lane.
#ifdef __CUDACC_RTC__
#define SYSTEM(name) ::name
#define QUICK(name) ::__##name##f
#else
#define SYSTEM(name) __builtin_##name
#define QUICK(name) __builtin_##name##f
#endif

template <class To, class From> INLINE To __as(From from) {
  __if<__same<From, bool>, int, From> value = from;
  static_assert(sizeof value == sizeof(To), "as_type needs an operand of the same size");
  To result;
  SYSTEM(memcpy)(&result, &value, sizeof result);
  return result;
}

#ifdef __CUDACC_RTC__
// Older NVRTCs have no built-in for these. 0 / 0 has its sign bit set.
constexpr float __infinite_float = 1.0f / 0.0f, __quiet_nan = -(0.0f / 0.0f);
constexpr float __infinity() { return __infinite_float; }
constexpr float __not_a_number() { return __quiet_nan; }
#else
constexpr float __infinity() { return __builtin_huge_valf(); }
constexpr float __not_a_number() { return __builtin_nanf(""); }
#endif

// Defines `name` for scalars and vectors, with every argument converted to the element type T.
#define LIFT(name, Element, parameters, ...)                                      \
  template <class... Args> INLINE auto name(Args... args) {                       \
    typedef Element<Args...> T;                                                   \
    return __map([] parameters { __VA_ARGS__ }, args...);                         \
  }
#define REAL(name, parameters, ...) LIFT(name, __floating, parameters->T, __VA_ARGS__)
#define BY_SIZE(name, ...) if constexpr (sizeof(T) == 4) return SYSTEM(name##f)(__VA_ARGS__); else return SYSTEM(name)(__VA_ARGS__);
#define SYSTEM_1(name) REAL(name, (T x), BY_SIZE(name, x))
#define SYSTEM_2(name) REAL(name, (T x, T y), BY_SIZE(name, x, y))

SYSTEM_1(acos) SYSTEM_1(acosh) SYSTEM_1(asin) SYSTEM_1(asinh) SYSTEM_1(atan) SYSTEM_1(atanh)
SYSTEM_1(cbrt) SYSTEM_1(ceil) SYSTEM_1(cos) SYSTEM_1(cosh) SYSTEM_1(erf) SYSTEM_1(erfc)
SYSTEM_1(exp) SYSTEM_1(exp2) SYSTEM_1(expm1) SYSTEM_1(fabs) SYSTEM_1(floor) SYSTEM_1(lgamma)
SYSTEM_1(log) SYSTEM_1(log10) SYSTEM_1(log1p) SYSTEM_1(log2) SYSTEM_1(logb) SYSTEM_1(rint)
SYSTEM_1(round) SYSTEM_1(sin) SYSTEM_1(sinh) SYSTEM_1(sqrt) SYSTEM_1(tan) SYSTEM_1(tanh)
SYSTEM_1(tgamma) SYSTEM_1(trunc)
SYSTEM_2(atan2) SYSTEM_2(copysign) SYSTEM_2(fdim) SYSTEM_2(fmod) SYSTEM_2(hypot) SYSTEM_2(nextafter)
SYSTEM_2(pow) SYSTEM_2(remainder)
REAL(fma, (T a, T b, T c), BY_SIZE(fma, a, b, c))

#ifdef __CUDACC_RTC__
SYSTEM_1(exp10) SYSTEM_1(rsqrt) SYSTEM_1(sinpi) SYSTEM_1(cospi) SYSTEM_2(fmin) SYSTEM_2(fmax)
#else
REAL(exp10, (T x), return pow((T)10, x);)
REAL(rsqrt, (T x), return 1 / sqrt(x);)
// The system's versions are calls, which a loop cannot be vectorised around.
REAL(fmin, (T x, T y), return x < y || y != y ? x : y;)
REAL(fmax, (T x, T y), return x > y || y != y ? x : y;)
// The argument is reduced exactly, before pi can spoil it.
REAL(sinpi, (T x), double r = remainder((double)x, 2.0);
     return sin(3.141592653589793 * (fabs(r) > 0.5 ? copysign(1.0, r) - r : r));)
REAL(cospi, (T x), double r = fabs(remainder((double)x, 2.0));
     return r < 0.25 ? cos(3.141592653589793 * r) : sinpi(0.5 - r);)
#endif

REAL(tanpi, (T x), return sinpi(x) / cospi(x);)
REAL(acospi, (T x), return acos(x) / (T)3.141592653589793;)
REAL(asinpi, (T x), return asin(x) / (T)3.141592653589793;)
REAL(atanpi, (T x), return atan(x) / (T)3.141592653589793;)
REAL(atan2pi, (T y, T x), return atan2(y, x) / (T)3.141592653589793;)
REAL(mad, (T a, T b, T c), return a * b + c;)
REAL(maxmag, (T x, T y), return fabs(x) > fabs(y) ? x : fabs(y) > fabs(x) ? y : fmax(x, y);)
REAL(minmag, (T x, T y), return fabs(x) < fabs(y) ? x : fabs(y) < fabs(x) ? y : fmin(x, y);)
REAL(powr, (T x, T y), return x < 0 || x != x || y != y ? (T)__not_a_number() : pow(fabs(x), y);)
REAL(ldexp, (T x, int n), BY_SIZE(ldexp, x, n))
REAL(pown, (T x, int n), return pow((double)x, (double)n);)
REAL(rootn, (T x, int n), if (n == 0 || (x < 0 && n % 2 == 0)) return __not_a_number();
     return copysign(pow(fabs((double)x), 1.0 / n), n % 2 ? (double)x : 1.0);)
LIFT(ilogb, __floating, (T x)->int, if (x != x) return __greatest<int>; BY_SIZE(ilogb, x))
LIFT(nan, __common, (T), return (__if<sizeof(T) == 8, double, float>)__not_a_number();)

// Those with a second result, which they store through a pointer. Its type decides.
template <class X> INLINE X sincos(__if<true, X, X> x, X *cosine) { *cosine = cos(x); return sin(x); }
template <class X> INLINE X modf(__if<true, X, X> x, X *whole) {
  typedef __element<X> T;
  *whole = trunc(x);
  return __map([](T x) { return copysign(fabs(x) == __infinity() ? 0 : x - trunc(x), x); }, x);
}
template <class X> INLINE X fract(__if<true, X, X> x, X *whole) {
  typedef __element<X> T;
  *whole = floor(x);
  return __map([](T x) { return x != x ? x : fabs(x) == __infinity() ? 0 : fmin(x - floor(x), nextafter((T)1, (T)0)); }, x);
}
template <class X, class N> INLINE X frexp(X x, N *exponent) {
  typedef __element<X> T;
  *exponent = __map([](T x) { return x == 0 || !(fabs(x) < __infinity()) ? 0 : ilogb(x) + 1; }, x);
  return ldexp(x, -*exponent);
}
template <class X, class N> INLINE X lgamma_r(X x, N *sign) {
  typedef __element<X> T;
  *sign = __map([](T x) { return x < 0 && fmod(floor(x), (T)2) != 0 ? -1 : 1; }, x);
  return lgamma(x);
}
template <class X, class N> INLINE X remquo(X x, X y, N *quotient) {
  typedef __element<X> T;
  // OpenCL promises seven bits of it, and the system only three.
  *quotient = __map([](T x, T y) {
    double reduced = fmod((double)x, 128.0 * y), q = rint((reduced - remainder(reduced, (double)y)) / y);
    return q == q ? (int)q % 128 : 0;
  }, x, y);
  return remainder(x, y);
}

#define LOOSE(name, quick) REAL(native_##name, (T x), return quick(x);) REAL(half_##name, (T x), return name(x);)
LOOSE(cos, QUICK(cos)) LOOSE(exp, QUICK(exp)) LOOSE(exp2, exp2) LOOSE(exp10, exp10) LOOSE(log, QUICK(log))
LOOSE(log2, QUICK(log2)) LOOSE(log10, QUICK(log10)) LOOSE(rsqrt, rsqrt) LOOSE(sin, QUICK(sin))
LOOSE(sqrt, sqrt) LOOSE(tan, QUICK(tan))
REAL(native_divide, (T x, T y), return x / y;) REAL(half_divide, (T x, T y), return x / y;)
REAL(native_recip, (T x), return 1 / x;) REAL(half_recip, (T x), return 1 / x;)
REAL(native_powr, (T x, T y), return pow(x, y);) REAL(half_powr, (T x, T y), return powr(x, y);)

// ---- Common functions

#define ANY(name, parameters, ...) LIFT(name, __common, parameters->T, __VA_ARGS__)
ANY(min, (T x, T y), if constexpr (__is_real<T>) return fmin(x, y); else return y < x ? y : x;)
ANY(max, (T x, T y), if constexpr (__is_real<T>) return fmax(x, y); else return x < y ? y : x;)
ANY(clamp, (T x, T low, T high), return min(max(x, low), high);)
REAL(degrees, (T x), return x * (T)57.29577951308232;)
REAL(radians, (T x), return x * (T)0.017453292519943295;)
REAL(mix, (T x, T y, T a), return x + (y - x) * a;)
REAL(sign, (T x), return x > 0 ? 1 : x < 0 ? -1 : x == 0 ? x : 0;)
REAL(step, (T edge, T x), return x < edge ? 0 : 1;)
REAL(smoothstep, (T low, T high, T x), T t = clamp((x - low) / (high - low), (T)0, (T)1); return t * t * (3 - 2 * t);)

// ---- Geometric functions

template <class A, class B> INLINE __floating<A, B> dot(A a, B b) {
  __floating<A, B> sum = __lane(a, 0) * __lane(b, 0);
  EACH_LANE(i, (__width<A> > 1 ? __width<A> : __width<B>) - 1) sum += __lane(a, i + 1) * __lane(b, i + 1);
  return sum;
}
template <class T, int n> INLINE __vector<T, n> cross(__vector<T, n> a, __vector<T, n> b) {
  __vector<T, n> result = 0;
  EACH_LANE(i, 3) result.__v[i] = a.__v[(i + 1) % 3] * b.__v[(i + 2) % 3] - a.__v[(i + 2) % 3] * b.__v[(i + 1) % 3];
  return result;
}

// A power of two that keeps the squares of the lanes from overflowing or vanishing.
template <class V> INLINE __floating<V> __scale_for(V v) {
  __floating<V> squares = dot(v, v), far = sizeof squares == 4 ? 0x1p90f : 0x1p600;
  return squares == __infinity() ? 1 / far : squares < 0x1p-100f ? (sizeof squares == 4 ? far : 0x1p400) : 1;
}
template <class V> INLINE __floating<V> length(V v) {
  __floating<V> scale = __scale_for(v);
  return sqrt(dot(v * scale, v * scale)) / scale;
}
template <class V> INLINE V fast_normalize(V v) { return dot(v, v) == 0 ? v : v * rsqrt(dot(v, v)); }
template <class V> INLINE V normalize(V v) { return fast_normalize(v * __scale_for(v)); }
template <class V> INLINE __floating<V> fast_length(V v) { return sqrt(dot(v, v)); }
template <class A, class B> INLINE auto distance(A a, B b) { return length(a - b); }
template <class A, class B> INLINE auto fast_distance(A a, B b) { return fast_length(a - b); }

// ---- Relational functions. True is 1 for a scalar, and all bits for a lane of a vector.

#define RELATION(name, parameters, ...)                                                        \
  LIFT(name, __floating, parameters, bool truth = __VA_ARGS__;                                     \
       if constexpr (((__width<Args> == 1) && ...)) return (int)truth; else return (__signed_of<T>)-truth;)
RELATION(isequal, (T x, T y), x == y) RELATION(isnotequal, (T x, T y), x != y)
RELATION(isgreater, (T x, T y), x > y) RELATION(isgreaterequal, (T x, T y), x >= y)
RELATION(isless, (T x, T y), x < y) RELATION(islessequal, (T x, T y), x <= y)
RELATION(islessgreater, (T x, T y), x < y || x > y)
RELATION(isordered, (T x, T y), x == x && y == y) RELATION(isunordered, (T x, T y), x != x || y != y)
RELATION(isnan, (T x), x != x) RELATION(isinf, (T x), fabs(x) == __infinity())
RELATION(isfinite, (T x), fabs(x) < __infinity())
RELATION(isnormal, (T x), fabs(x) < __infinity() && fabs(x) >= (sizeof x == 4 ? 0x1p-126 : 0x1p-1022))
RELATION(signbit, (T x), __as<__signed_of<T>>(x) < 0)

template <class V> INLINE int any(V v) {
  int found = 0;
  EACH_LANE(i, __width<V>) found |= __lane(v, i) < 0;
  return found;
}
template <class V> INLINE int all(V v) { return !any(~v); }

ANY(bitselect, (T a, T b, T c), typedef __unsigned_of<T> U;
    return __as<T>((U)((__as<U>(a) & ~__as<U>(c)) | (__as<U>(b) & __as<U>(c))));)

template <class A, class B, class C> INLINE auto select(A a, B b, C c) {
  typedef __common<A, B> T;
  return __map([](T a, T b, __element<C> c) -> T {
    if constexpr (__width<C> == 1) return c ? b : a; else return (__signed_of<__element<C>>)c < 0 ? b : a;
  }, a, b, c);
}

// The translator's form of `condition ? yes : no`, where the condition may be a vector.
template <class C, class Yes, class No> INLINE auto __choose(C condition, Yes yes, No no) {
  if constexpr (__width<C> > 1) return select(no(), yes(), condition);
  // Beside a pointer, an integer can only be the null pointer.
  else if constexpr (__points<decltype(yes())> && !__points<decltype(no())>) return condition ? yes() : nullptr;
  else if constexpr (__points<decltype(no())> && !__points<decltype(yes())>) return condition ? nullptr : no();
  else return condition ? yes() : no();
}

#undef REAL
#undef BY_SIZE
#undef SYSTEM_1
#undef SYSTEM_2
#undef LOOSE
#undef QUICK
#undef RELATION
