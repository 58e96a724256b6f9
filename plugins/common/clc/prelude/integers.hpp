
// The prelude's integer functions.
#ifdef __CUDACC_RTC__
INLINE int __count_ones(ulong x) { return __popcll(x); }
INLINE int __count_leading_zeros(ulong x) { return __clzll(x); }
INLINE long __high_product(long x, long y) { return __mul64hi(x, y); }
INLINE ulong __high_product(ulong x, ulong y) { return __umul64hi(x, y); }
#else
INLINE int __count_ones(ulong x) { return __builtin_popcountl(x); }
INLINE int __count_leading_zeros(ulong x) { return x ? __builtin_clzl(x) : 64; }
INLINE long __high_product(long x, long y) { return (__int128)x * y >> 64; }
INLINE ulong __high_product(ulong x, ulong y) { return (unsigned __int128)x * y >> 64; }
#endif

template <class T> using __widest = __if<__has_sign<T>, long, ulong>;

// The nearest value of the integer type T.
template <class T, class From> constexpr T __saturate(From x) {
  if (x < 0) return (long)x < (long)__least<T> ? __least<T> : (T)x;
  return (ulong)x > (ulong)__greatest<T> ? __greatest<T> : (T)x;
}

LIFT(abs, __common, (T x), static_assert(!__is_real<T>, "abs takes integers; use fabs");
     typedef __unsigned_of<T> U; return (U)(x < 0 ? 0 - (U)x : (U)x);)
LIFT(abs_diff, __common, (T x, T y), typedef __unsigned_of<T> U; return (U)(x < y ? (U)y - (U)x : (U)x - (U)y);)
ANY(hadd, (T x, T y), return (x >> 1) + (y >> 1) + (x & y & 1);)
ANY(rhadd, (T x, T y), return (x >> 1) + (y >> 1) + ((x | y) & 1);)
ANY(add_sat, (T x, T y), if (y > 0) return x > __greatest<T> - y ? __greatest<T> : x + y;
    return x < __least<T> - y ? __least<T> : x + y;)
ANY(sub_sat, (T x, T y), if (y > 0) return x < __least<T> + y ? __least<T> : x - y;
    return x > __greatest<T> + y ? __greatest<T> : x - y;)
ANY(popcount, (T x), return __count_ones((__unsigned_of<T>)x);)
ANY(clz, (T x), return __count_leading_zeros((__unsigned_of<T>)x) - (64 - __bit_count<T>);)
ANY(mul24, (T x, T y), return (ulong)x * (ulong)y;)
ANY(mad24, (T x, T y, T z), return (ulong)x * (ulong)y + (ulong)z;)
ANY(mul_hi, (T x, T y), __widest<T> a = x; __widest<T> b = y;
    if constexpr (sizeof(T) == 8) return __high_product(a, b); else return a * b >> __bit_count<T>;)
ANY(mad_hi, (T x, T y, T z), return (ulong)mul_hi(x, y) + (ulong)z;)
ANY(mad_sat, (T x, T y, T z), typedef __widest<T> W;
    ulong low = (ulong)x * (ulong)y + (ulong)z;
    W high = __high_product((W)x, (W)y) + (low < (ulong)z) - (z < 0);
    if (high == (W)((W)low < 0 ? -1 : 0)) return __saturate<T>((W)low);
    return high < 0 ? __least<T> : __greatest<T>;)

template <class X, class N> INLINE auto rotate(X x, N n) {
  typedef __element<X> T;
  return __map([](__unsigned_of<T> x, uint n) -> T {
    return x << (n & (__bit_count<T> - 1)) | x >> (-n & (__bit_count<T> - 1));
  }, x, n);
}

template <class High, class Low> INLINE auto upsample(High high, Low low) {
  typedef __element<High> T;
  typedef __if<sizeof(T) == 1, short, __if<sizeof(T) == 2, int, long>> Wide;
  typedef __if<__has_sign<T>, Wide, __unsigned_of<Wide>> Result;
  return __map([](T high, __unsigned_of<T> low) -> Result { return (ulong)high << __bit_count<T> | low; }, high, low);
}

template <class T, int m, class I, int n>
INLINE __vector<T, n> shuffle2(__vector<T, m> first, __vector<T, m> second, __vector<I, n> mask) {
  return __map([&](I i) { return (i & m ? second : first).__v[i & (m - 1)]; }, mask);
}
template <class V, class Mask> INLINE auto shuffle(V v, Mask mask) { return shuffle2(v, v, mask); }

#undef ANY
#undef LIFT
