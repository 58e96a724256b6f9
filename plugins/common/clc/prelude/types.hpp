// The prelude: OpenCL C's types and built-ins, in C++17 that includes no header, for the host's
// compiler and for NVRTC. The build joins its files in order. Names that start with two underscores
// are for the prelude and the translator. This file has the types and their operators.
#ifdef __CUDACC_RTC__
// C allows narrowing in braces, and jumping past an initialiser.
#ifdef __NVCC_DIAG_PRAGMA_SUPPORT__
#pragma nv_diag_suppress 546, 2361, 2362, 2363
#else
#pragma diag_suppress 546, 2361, 2362, 2363
#endif
#if __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ < 1208
#define LACKS_ANONYMOUS_STRUCTS
#endif
#define INLINE __forceinline__
#define EACH_LANE(i, n) _Pragma("unroll") for (int i = 0; i < (n); i++)
#else
#define INLINE inline __attribute__((always_inline))
#define EACH_LANE(i, n) for (int i = 0; i < (n); i++)
#endif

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
typedef int event_t;

// Only for vload_half and vstore_half.
struct half {
  ushort __bits;
};

// ---- Questions about types

template <bool condition, class A, class B> struct __if_type { typedef A type; };
template <class A, class B> struct __if_type<false, A, B> { typedef B type; };
template <bool condition, class A, class B> using __if = typename __if_type<condition, A, B>::type;
template <class A, class B> constexpr bool __same = false;
template <class A> constexpr bool __same<A, A> = true;
template <class T> constexpr bool __points = false;
template <class T> constexpr bool __points<T *> = true;
template <class T> constexpr bool __is_real = __same<T, float> || __same<T, double>;
template <class T> constexpr bool __has_sign = (T)-1 < (T)0;
template <class T> constexpr int __bit_count = sizeof(T) * 8;
template <class T>
using __signed_of = __if<sizeof(T) == 1, char, __if<sizeof(T) == 2, short, __if<sizeof(T) == 4, int, long>>>;
template <class T>
using __unsigned_of = __if<sizeof(T) == 1, uchar, __if<sizeof(T) == 2, ushort, __if<sizeof(T) == 4, uint, ulong>>>;
template <class T> constexpr T __greatest = (T)(~0UL >> (64 - __bit_count<T> + __has_sign<T>));
template <class T> constexpr T __least = (T)~__greatest<T>;

template <int... i> struct __lanes {};
template <int n, int... i> struct __count_to : __count_to<n - 1, n - 1, i...> {};
template <int... i> struct __count_to<0, i...> { typedef __lanes<i...> type; };

template <size_t n, class First, class... Rest> struct __nth : __nth<n - 1, Rest...> {};
template <class First, class... Rest> struct __nth<0, First, Rest...> { typedef First type; };

// ---- Vectors

template <class T, int n> struct __vector;
template <class T, int n> using __vector_or_scalar = __if<n == 1, T, __vector<T, n>>;

// A comparison gives an int in C, and a bool here.
template <class T> struct __traits {
  typedef __if<__same<T, bool>, int, T> element;
  static constexpr int width = 1;
};
template <class T, int n> struct __traits<__vector<T, n>> {
  typedef T element;
  static constexpr int width = n;
};
template <class T> struct __traits<const T> : __traits<T> {};
template <class T> using __element = typename __traits<T>::element;
template <class T> constexpr int __width = __traits<T>::width;
template <class T> constexpr int __vec_step = __width<T> == 3 ? 4 : __width<T>;

template <class T> constexpr __element<T> __lane(const T &scalar, int) { return scalar; }
template <class T, int n> constexpr T __lane(const __vector<T, n> &vector, int i) { return vector.__at(i); }

// The lanes of several scalars and vectors, taken as one row.
template <class T, class First, class... Rest>
constexpr T __lane_of_row(int i, const First &first, const Rest &...rest) {
  if (i < __width<First>) return (T)__lane(first, i);
  if constexpr (sizeof...(Rest) > 0) return __lane_of_row<T>(i - __width<First>, rest...);
  return 0;
}

#ifdef LACKS_ANONYMOUS_STRUCTS
// Names cannot be laid over an array, so each lane is a base class, and __v indexes from the first.
template <class T> struct __row {
  T first;
#define INDEX(qualifiers) INLINE qualifiers T &operator[](long i) qualifiers { return (&first)[i]; }
  INDEX() INDEX(const) INDEX(volatile) INDEX(const volatile)
#undef INDEX
};
#define SLOT(...) { union { T __value; __VA_ARGS__ }; __slot() = default; constexpr __slot(T value) : __value(value) {} };
template <class T, int i> struct __slot SLOT()
#define NAMED(i, ...) template <class T> struct __slot<T, i> SLOT(T s##i; __VA_ARGS__)
NAMED(0, T x; __row<T> __v;) NAMED(1, T y;) NAMED(2, T z;) NAMED(3, T w;)
NAMED(4, ) NAMED(5, ) NAMED(6, ) NAMED(7, ) NAMED(8, ) NAMED(9, )
#undef NAMED
#undef SLOT
template <class T, int n, class = typename __count_to<n == 3 ? 4 : n>::type> struct __storage;
template <class T, int n, int... i>
struct alignas(sizeof(T) * sizeof...(i)) __storage<T, n, __lanes<i...>> : __slot<T, i>... {
  __storage() = default;
  template <int... j, class... Parts>
  constexpr __storage(__lanes<j...>, const Parts &...parts) : __slot<T, i>(__lane_of_row<T>(i, parts...))... {}
  template <int... j> constexpr __storage(T all, __lanes<j...>) : __slot<T, i>(all)... {}
  constexpr T __at(int lane) const {
    const T all[] = {__slot<T, i>::__value...};
    return all[lane];
  }
};
#undef LACKS_ANONYMOUS_STRUCTS
#else
template <class T, int n> struct __storage;
#define STORAGE(n, room, ...)                                                                     \
  template <class T> struct alignas(sizeof(T) * room) __storage<T, n> {                           \
    union { T __v[room]; __VA_ARGS__ };                                                           \
    __storage() = default;                                                                        \
    template <int... i, class... Parts>                                                           \
    constexpr __storage(__lanes<i...>, const Parts &...parts) : __v{__lane_of_row<T>(i, parts...)...} {} \
    template <int... i> constexpr __storage(T all, __lanes<i...>) : __v{((void)i, all)...} {}     \
    constexpr T __at(int lane) const { return __v[lane]; }                                        \
  };
STORAGE(2, 2, struct { T x, y; }; struct { T s0, s1; };)
STORAGE(3, 4, struct { T x, y, z; }; struct { T s0, s1, s2; };)
STORAGE(4, 4, struct { T x, y, z, w; }; struct { T s0, s1, s2, s3; };)
STORAGE(8, 8, struct { T x, y, z, w; }; struct { T s0, s1, s2, s3, s4, s5, s6, s7; };)
STORAGE(16, 16, struct { T x, y, z, w; }; struct { T s0, s1, s2, s3, s4, s5, s6, s7, s8, s9; };)
#undef STORAGE
#endif

// .lo, .hi, .even and .odd, whose lanes depend on the width.
template <int start, int step> struct __half_of {};
typedef __half_of<0, 1> __lo;
typedef __half_of<-1, 1> __hi;
typedef __half_of<0, 2> __even;
typedef __half_of<1, 2> __odd;
template <int start, int step, int... i> constexpr auto __resolve(__half_of<start, step>, __lanes<i...>) {
  return __lanes<(start < 0 ? (int)sizeof...(i) : start) + step * i...>();
}

// Lanes that are assigned to and do not lie together.
template <class T, int... i> struct __scattered {
  typedef __vector<T, sizeof...(i)> Value;
  T *lanes;
  INLINE Value operator=(const Value &value) const {
    Value copy = value;
    int next = 0;
    ((lanes[i] = copy.__v[next++]), ...);
    return copy;
  }
#define ASSIGN(op) \
  template <class B> INLINE Value operator op(const B &b) const { Value value(lanes[i]...); return *this = (value op b); }
  ASSIGN(+=) ASSIGN(-=) ASSIGN(*=) ASSIGN(/=) ASSIGN(%=) ASSIGN(&=) ASSIGN(|=) ASSIGN(^=) ASSIGN(<<=) ASSIGN(>>=)
#undef ASSIGN
};

template <class T, int n> struct __vector : __storage<T, n> {
  typedef __storage<T, n> Storage;
  typedef typename __count_to<n>::type All;
  typedef typename __count_to<(n + 1) / 2>::type Half;
  typedef __vector<__signed_of<T>, n> Mask;
  using Storage::__v;

  __vector() = default;
  constexpr __vector(T all) : Storage(all, All()) {}
  template <class A, class B, class... Rest>
  constexpr __vector(const A &a, const B &b, const Rest &...rest) : Storage(All(), a, b, rest...) {
    static_assert(__width<A> + __width<B> + (__width<Rest> + ... + 0) == n,
                  "a vector literal has the wrong number of components");
  }
  // Templates, so that the vector stays trivial to copy.
  template <class = void> INLINE __vector(const volatile __vector &other) {
    EACH_LANE(i, n) __v[i] = other.__v[i];
  }
  template <class = void> INLINE __vector operator=(__vector other) volatile {
    EACH_LANE(i, n) __v[i] = other.__v[i];
    return other;
  }
  __vector(const __vector &) = default;
  __vector &operator=(const __vector &) = default;
  template <class Tag> INLINE auto __read(Tag tag) const volatile { return __vector(*this).__read(tag); }
  template <class I> INLINE T &operator[](I i) { return __v[i]; }
  template <class I> INLINE T operator[](I i) const { return __v[i]; }

  template <int... i> constexpr auto __read(__lanes<i...>) const {
    static_assert(((i < __vec_step<__vector>) && ...), "the vector has no such component");
    return __vector_or_scalar<T, sizeof...(i)>(this->__at(i)...);
  }
  template <int first, int... i> INLINE decltype(auto) __write(__lanes<first, i...>) {
    constexpr int count = 1 + sizeof...(i);
    static_assert(((i < __vec_step<__vector>) && ... && (first < __vec_step<__vector>)), "the vector has no such component");
    if constexpr (count != 3 && first % count == 0 &&
                  __same<__lanes<0, i - first...>, typename __count_to<count>::type>) {
      return *(__vector_or_scalar<T, count> *)&__v[first];
    } else {
      return __scattered<T, first, i...>{&__v[0]};
    }
  }
  template <int start, int step> constexpr auto __read(__half_of<start, step> half) const {
    return __read(__resolve(half, Half()));
  }
  template <int start, int step> INLINE decltype(auto) __write(__half_of<start, step> half) {
    return __write(__resolve(half, Half()));
  }

  // As friends, these widen a scalar on either side.
#define BINARY(Result, op, sign)                                               \
  friend INLINE Result operator op(__vector a, __vector b) {                   \
    Result result = 0;                                                         \
    EACH_LANE(i, n) result.__v[i] = sign(a.__v[i] op b.__v[i]);                \
    return result;                                                             \
  }
#define ARITHMETIC(op) \
  BINARY(__vector, op, )                                                                   \
  friend INLINE __vector &operator op##=(__vector &a, __vector b) { return a = a op b; }   \
  friend INLINE __vector operator op##=(volatile __vector &a, __vector b) { return a = a op b; }
  ARITHMETIC(+) ARITHMETIC(-) ARITHMETIC(*) ARITHMETIC(&) ARITHMETIC(|) ARITHMETIC(^)
  BINARY(Mask, ==, -) BINARY(Mask, !=, -) BINARY(Mask, <, -) BINARY(Mask, >, -) BINARY(Mask, <=, -)
  BINARY(Mask, >=, -) BINARY(Mask, &&, -) BINARY(Mask, ||, -)
#undef ARITHMETIC
#undef BINARY
  INLINE __vector operator+() const { return *this; }
  INLINE __vector operator-() const { return *this * (T)-1; }
  INLINE __vector operator~() const { return *this ^ (T)-1; }
  INLINE Mask operator!() const { return *this == (T)0; }
  friend INLINE __vector &operator++(__vector &a) { return a += 1; }
  friend INLINE __vector &operator--(__vector &a) { return a -= 1; }
  friend INLINE __vector operator++(__vector &a, int) { return (a += 1) - 1; }
  friend INLINE __vector operator--(__vector &a, int) { return (a -= 1) + 1; }
};

#define VECTORS(T)                                                                                \
  typedef __vector<T, 2> T##2; typedef __vector<T, 3> T##3; typedef __vector<T, 4> T##4;          \
  typedef __vector<T, 8> T##8; typedef __vector<T, 16> T##16;
VECTORS(char) VECTORS(uchar) VECTORS(short) VECTORS(ushort) VECTORS(int) VECTORS(uint)
VECTORS(long) VECTORS(ulong) VECTORS(float) VECTORS(double)
#undef VECTORS

template <class V> struct __make {
  V value;
  template <class... Parts> constexpr __make(const Parts &...parts) : value(parts...) {}
};

// ---- Working lane by lane

// A vector decides both the type and the width. Among scalars, C's rules do.
template <class A, class... Rest> struct __common_type { typedef __if<__same<A, bool>, int, A> type; };
template <class A, class B, class... Rest>
struct __common_type<A, B, Rest...>
    : __common_type<__if<(__width<A> > 1) || __same<A, B>, A,
                         __if<(__width<B> > 1), B, decltype(+(__element<A>)0 + (__element<B>)0)>>,
                    Rest...> {};
template <class... Args> using __common = __element<typename __common_type<Args...>::type>;
template <class... Args> using __floating = __if<__is_real<__common<Args...>>, __common<Args...>, float>;

template <class F, class... Args> constexpr auto __map(F function, const Args &...args) {
  constexpr int n = __width<typename __common_type<Args...>::type>;
  static_assert(((__width<Args> == 1 || __width<Args> == n) && ...), "the vectors differ in width");
  if constexpr (n == 1) {
    return function(__lane(args, 0)...);
  } else {
    __vector<decltype(function(__lane(args, 0)...)), n> result = 0;
    EACH_LANE(i, n) result.__v[i] = function(__lane(args, i)...);
    return result;
  }
}

// ---- Shifts and division: the translator writes `a << __shift() << b` and `a <<= __shift() = b`

template <class Tag, class T> struct __operand {
  T value;
};
template <class Tag> struct __middle {
  template <class B> constexpr __operand<Tag, B> operator=(const B &b) const { return {b}; }
};
typedef __middle<char> __shift;
typedef __middle<int> __divide;

// A scalar is promoted first. A vector's lanes are not.
template <bool is_left, class A, class B> constexpr auto __shift_by(const A &a, const B &b) {
  typedef __if<(__width<A> > 1), __element<A>, decltype(+__lane(a, 0))> T;
  if constexpr (__width<A> > 1) {
    A result = a;
    EACH_LANE(i, __width<A>) result.__v[i] = __shift_by<is_left>(a.__v[i], __lane(b, i) & (__bit_count<T> - 1));
    return result;
  } else {
    return is_left ? (T)((__unsigned_of<T>)a << (b & (__bit_count<T> - 1))) : (T)(a >> (b & (__bit_count<T> - 1)));
  }
}

template <bool is_remainder, class A, class B> constexpr auto __divide_by(const A &a, const B &b) {
  if constexpr (__width<A> > 1 || __width<B> > 1) {
    typename __common_type<A, B>::type result = a, divisor = b;
    EACH_LANE(i, __width<decltype(result)>) result.__v[i] = __divide_by<is_remainder>(result.__v[i], divisor.__v[i]);
    return result;
  } else {
    typedef decltype(a / b) T;
    T divisor = b;
#ifndef __CUDACC_RTC__
    if constexpr (!__is_real<T>) {
      if (divisor == 0 || (__has_sign<T> && divisor == (T)-1 && (T)a == __least<T>)) divisor = 1;
    }
#endif
    if constexpr (is_remainder) return a % divisor;
    else return a / divisor;
  }
}

#define GUARDED(op, Tag, function)                                                                \
  template <class A> constexpr __operand<Tag, A> operator op(A a, __middle<Tag>) { return {a}; }  \
  template <class A, class B> constexpr auto operator op(const __operand<Tag, A> &a, B b) {       \
    return function(a.value, b);                                                                  \
  }                                                                                               \
  template <class A, class B> INLINE auto operator op##=(A &a, const __operand<Tag, B> &b) {      \
    auto value = a;                                                                               \
    a = value = function(value, b.value);                                                         \
    return value;                                                                                 \
  }
GUARDED(<<, char, __shift_by<true>)
GUARDED(>>, char, __shift_by<false>)
GUARDED(/, int, __divide_by<false>)
GUARDED(%, int, __divide_by<true>)
#undef GUARDED
