// What stands for those operations that Vulkan defines more loosely than OpenCL C does. Calls of
// these take their places once the program is optimised.
#include "compiler/builtins/types.h"
#include "compiler/builtins/vulkan/primitives.h"

#pragma OPENCL FP_CONTRACT OFF

// Vulkan promises nothing for a divisor whose reciprocal is a denormal.
float __anydev_divide(float x, float y) {
  float scale = __builtin_fabsf(y) > 0x1p126f ? 0.25f : 1;
  return __anydev_rough_divide(x * scale, y * scale);
}

// The driver's root is a few places off, and the low bits of its square tell how many.
float __anydev_sqrt(float x) {
  bool is_tiny = x < 0x1p-64f;
  float scaled = is_tiny ? x * 0x1p64f : x;
  uint exponent = AS(uint, scaled) >> 23, fraction = AS(uint, scaled) & 0x7fffff;
  uint is_odd = ~exponent & 1, square = (fraction | 1 << 23) << (23 + is_odd);
  uint root = __builtin_elementwise_sqrt(AS(float, fraction | (127 + is_odd) << 23)) * 0x1p23f;
  root += (int)__anydev_rough_divide((int)(square - root * root), 2 * root);
  int rest = square - root * root;
  root += (rest > (int)root) - (rest <= -(int)root);
  uint bits = (((exponent + 127) / 2 - (is_tiny ? 33 : 1)) << 23) + root;
  return exponent - 1 < 254 ? AS(float, bits) : __builtin_elementwise_sqrt(scaled);
}

// ---- To half, which a driver may round in either way

// Adding a number whose last place is the half's leaves the rounded digits at the end of the sum.
half __anydev_narrow_float(float value) {
  float size = __builtin_fabsf(value);
  uint exponent = AS(uint, size < 0x1p-14f ? 0x1p-14f : size) >> 23;
  uint anchor = (exponent + 13) << 23;
  uint bits = AS(uint, size + AS(float, anchor)) - anchor + ((exponent - (127 - 14)) << 10);
  if (!(size < 0x1p16f)) bits = size == size ? 0x7c00 : 0x7e00;
  return AS(half, (ushort)(bits | AS(uint, value) >> 31 << 15));
}

// Cut off with its last bit set, a double is a float that rounds as it would itself.
half __anydev_narrow_double(double value) {
  ulong bits = AS(ulong, value), lost = (1 << 29) - 1;
  return __anydev_narrow_float(AS(double, bits &lost ? (bits & ~lost) | (lost + 1) : bits));
}

// ---- Whole doubles. Without AVX-512, Mesa 22 rounds a double as if it had a float's digits.

double __anydev_trunc(double x) {
  ulong bits = AS(ulong, x);
  int exponent = (int)(bits << 1 >> 53) - 1023;
  ulong fraction = exponent < 0 ? ~0UL >> 1 : ~0UL >> 12 >> min(exponent, 52);
  return AS(double, bits & ~fraction);
}

double __anydev_floor(double x) {
  double whole = __anydev_trunc(x);
  return whole > x ? whole - 1 : whole;
}

double __anydev_ceil(double x) {
  double whole = __anydev_trunc(x);
  return whole < x ? whole + 1 : whole;
}

double __anydev_rint(double x) {
  double size = __builtin_fabs(x);
  return size < 0x1p52 ? __builtin_copysign(size + 0x1p52 - 0x1p52, x) : x;
}

// ---- Fused multiply-add

// A number is its digits and an exponent, which counts from that of the smallest denormal. They are
// in no struct, since the optimiser has run and that would stay in memory.
#define FMA(T, Word, Wide, FRACTION, WIDE_BITS)                                                \
  static int exponent_of_##T(T x) {                                                            \
    return max((int)(AS(Word, x) << 1 >> 1 >> FRACTION), 1) - 1;                               \
  }                                                                                            \
                                                                                               \
  static Wide digits_of_##T(T x) {                                                             \
    return (AS(Word, x) << 1 >> 1) - ((Word)exponent_of_##T(x) << FRACTION);                   \
  }                                                                                            \
                                                                                               \
  /* To bring the highest digit to the third place from the top. */                            \
  static int room_##T(Wide digits) {                                                           \
    return __builtin_clzg(digits | 1) - 2;                                                     \
  }                                                                                            \
                                                                                               \
  /* The last bit stays set if any that are lost were. */                                      \
  static Wide shifted_##T(Wide digits, int count) {                                            \
    count = min(count, WIDE_BITS - 1);                                                         \
    return digits >> count | (digits >> count << count != digits);                             \
  }                                                                                            \
                                                                                               \
  static T rounded_##T(Wide digits, int exponent) {                                            \
    int dropped = max(WIDE_BITS - 3 - room_##T(digits) - FRACTION, -exponent);                 \
    Wide kept = shifted_##T(digits, max(dropped - 2, 0)) << max(2 - dropped, 0);               \
    Word highest = AS(Word, (T)INFINITY);                                                      \
    Word field = min((Word)(exponent + dropped), (highest >> FRACTION) - 1) << FRACTION;       \
    return AS(T, min(field + (Word)((kept + 1 + (kept >> 2 & 1)) >> 2), highest));             \
  }                                                                                            \
                                                                                               \
  static __attribute__((noinline, const)) T exact_fma_##T(T a, T b, T c) {                     \
    if (!(__builtin_isfinite(a) & __builtin_isfinite(b) & a != 0 & b != 0)) return a * b + c;  \
    int lowest = 1 - (int)(AS(Word, (T)1) >> FRACTION) - FRACTION;                             \
    Wide x = digits_of_##T(a) * digits_of_##T(b), z = digits_of_##T(c);                        \
    int x_exponent = exponent_of_##T(a) + exponent_of_##T(b) + lowest - room_##T(x);           \
    int z_exponent = z ? exponent_of_##T(c) - room_##T(z) : INT_MIN / 2;                       \
    int exponent = max(x_exponent, z_exponent);                                                \
    x = shifted_##T(x << room_##T(x), exponent - x_exponent);                                  \
    z = shifted_##T(z << room_##T(z), exponent - z_exponent);                                  \
    bool is_x_negative = a<0 != b<0, is_z_negative = AS(Word, c)>>(sizeof c * 8 - 1);          \
    Wide sum = is_x_negative == is_z_negative ? x + z : x > z ? x - z : z - x;                 \
    T size = rounded_##T(sum, exponent);                                                       \
    T result = (x > z ? is_x_negative : is_z_negative) ? -size : size;                         \
    return !__builtin_isfinite(c) ? c : sum ? result : 0;                                      \
  }                                                                                            \
                                                                                               \
  /* Only a fused one finds the last bit of this square. `dims` keeps it from being folded. */ \
  T __anydev_fma_##T(T a, T b, T c) {                                                          \
    T x = AS(T, AS(Word, (T)1) + (__anydev_block()->geometry.dims != 0));                      \
    bool fuses = __anydev_is_known_to_fuse() ||                                                \
                 __anydev_rough_fma_##T(x, x, -AS(T, AS(Word, (T)1) + 2)) != 0;                \
    return fuses ? __anydev_rough_fma_##T(a, b, c) : exact_fma_##T(a, b, c);                   \
  }

FMA(float, uint, ulong, 23, 64)
FMA(double, ulong, unsigned __int128, 52, 128)

// For the maths functions, which would be far too long with all that. The halves of two numbers
// give what their product loses.
#define FUSED(T, Word, LOW_BITS)                                                             \
  OVERLOAD T __anydev_fused(T a, T b, T c) {                                                 \
    T a_high = AS(T, AS(Word, a) >> LOW_BITS << LOW_BITS), a_low = a - a_high;               \
    T b_high = AS(T, AS(Word, b) >> LOW_BITS << LOW_BITS), b_low = b - b_high;               \
    T lost = a_high * b_high - a * b + a_high * b_low + a_low * b_high + a_low * b_low;      \
    return __anydev_is_known_to_fuse() ? __anydev_rough_fma_##T(a, b, c) : a * b + c + lost; \
  }

FUSED(float, uint, 12)
FUSED(double, ulong, 27)

// ---- Division, for a build that asks to have it correctly rounded

__attribute__((noinline, const)) float __anydev_exact_divide(float x, float y) {
  if (!(__builtin_isfinite(x) & __builtin_isfinite(y) & x != 0 & y != 0)) return __anydev_divide(x, y);
  int room = room_float(digits_of_float(x));
  ulong dividend = digits_of_float(x) << room, divisor = digits_of_float(y);
  float size = rounded_float(dividend / divisor | (dividend % divisor != 0),
                             exponent_of_float(x) - room - exponent_of_float(y) + 149);
  return (x < 0) != (y < 0) ? -size : size;
}
