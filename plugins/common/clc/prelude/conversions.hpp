
// The prelude's convert_, vload and vstore families, whose names the translator turns into these
// templates.
enum { __DEFAULT_ROUNDING, __TO_EVEN, __TO_ZERO, __UPWARD, __DOWNWARD };

// Whether to step from a value that was rounded to the nearest, given the sign of its error.
template <int rounding> constexpr int __correction(int error, bool is_negative) {
  if (rounding == __UPWARD || (rounding == __TO_ZERO && is_negative)) return error < 0;
  return rounding == __DOWNWARD || rounding == __TO_ZERO ? -(error > 0) : 0;
}

template <class T, int rounding, class From> INLINE T __convert_to_real(From x) {
  T nearest = (T)x;
  if constexpr (rounding <= __TO_EVEN) {
    return nearest;
  } else {
    int error = 1;
    // An integer type's greatest value rounds to one that the type cannot hold.
    if constexpr (__is_real<From>) error = (nearest > (double)x) - (nearest < (double)x);
    else if (nearest < 2 * (T)(__greatest<From> / 2 + 1)) error = ((From)nearest > x) - ((From)nearest < x);
    int step = __correction<rounding>(error, x < 0);
    return step ? nextafter(nearest, (T)(step * __infinity())) : nearest;
  }
}

template <class T, bool saturates, int rounding, class From> INLINE T __convert_lane(From x) {
  if constexpr (__is_real<T>) {
    return __convert_to_real<T, rounding>(x);
  } else if constexpr (__is_real<From>) {
    if (rounding == __TO_EVEN) x = rint(x);
    if (rounding == __UPWARD) x = ceil(x);
    if (rounding == __DOWNWARD) x = floor(x);
    if (!saturates) return (T)x;
    return x != x ? 0 : x <= (From)__least<T> ? __least<T> : x >= (From)__greatest<T> ? __greatest<T> : (T)x;
  } else {
    return saturates ? __saturate<T>(x) : (T)x;
  }
}

template <class To, bool saturates, int rounding, class From> INLINE To __convert(From from) {
  static_assert(__width<To> == __width<From>, "convert_ needs an operand of the same width");
  return __map([](__element<From> x) { return __convert_lane<__element<To>, saturates, rounding>(x); }, from);
}

// ---- Loads and stores

template <class T> struct __as_given { typedef T type; };

template <int n, class T> INLINE __vector<T, n> __vload(size_t offset, const volatile T *memory) {
  __vector<T, n> result = 0;
  EACH_LANE(i, n) result.__v[i] = ((const T *)memory)[offset * n + i];
  return result;
}
template <int n, class T>
INLINE void __vstore(typename __as_given<__vector<T, n>>::type value, size_t offset, volatile T *memory) {
  EACH_LANE(i, n) ((T *)memory)[offset * n + i] = value.__v[i];
}

template <class = void> INLINE float __from_half(uint bits) {
  uint magnitude = (bits & 0x7fff) << 13;
  float value = magnitude >= 0x7c00 << 13 ? __as<float>(magnitude | 0x7f800000) : __as<float>(magnitude) * 0x1p112f;
  if (magnitude < 0x400 << 13) value = (bits & 0x3ff) * 0x1p-24f;
  return bits & 0x8000 ? -value : value;
}

// A half's bits count its steps up from zero, so a carry out of the fraction is right by itself.
template <int rounding> INLINE ushort __to_half(double x) {
  bool is_negative = signbit(x);
  double magnitude = fabs(x);
  if (!(magnitude < __infinity())) return is_negative << 15 | (x != x ? 0x7e00 : 0x7c00);
  int exponent = clamp(ilogb(magnitude), -14, 15);
  double steps = fmin(ldexp(magnitude, 10 - exponent), 2047.75);
  int nearest = (int)rint(steps), error = (nearest > steps) - (nearest < steps);
  int step = __correction<rounding>(is_negative ? -error : error, is_negative);
  return is_negative << 15 | (((exponent + 14) << 10) + nearest + (is_negative ? -step : step));
}

template <int n, int stride, int> INLINE auto __vload_half(size_t offset, const half *memory) {
  __vector_or_scalar<float, n> result = 0;
  EACH_LANE(i, n) ((float *)&result)[i] = __from_half(memory[offset * stride + i].__bits);
  return result;
}
template <int n, int stride, int rounding, class V> INLINE void __vstore_half(V value, size_t offset, half *memory) {
  EACH_LANE(i, n) memory[offset * stride + i].__bits = __to_half<rounding>(__lane(value, i));
}
