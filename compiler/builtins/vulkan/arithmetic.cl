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

// ---- Fused multiply-add

#define FMA(T, Word, Wide, FRACTION, WIDE_BITS)                                                 \
  typedef struct {                                                                              \
    Wide digits; /* with the highest in the third place from the top */                         \
    int exponent;                                                                               \
    bool is_negative;                                                                           \
  } term_##T;                                                                                   \
                                                                                                \
  static term_##T normalised_##T(Wide digits, int exponent, bool is_negative) {                 \
    int shift = __builtin_clzg(digits | 1) - 2;                                                 \
    return (term_##T){digits << shift, digits ? exponent - shift : INT_MIN / 2, is_negative};   \
  }                                                                                             \
                                                                                                \
  /* Exponents count from that of the smallest denormal. */                                     \
  static term_##T taken_apart_##T(T x) {                                                        \
    Word size = AS(Word, x) << 1 >> 1;                                                          \
    int exponent = max((int)(size >> FRACTION), 1) - 1;                                         \
    return (term_##T){size - ((Word)exponent << FRACTION), exponent, size != AS(Word, x)};      \
  }                                                                                             \
                                                                                                \
  /* The last bit stays set if any that are lost were. */                                       \
  static Wide shifted_##T(Wide digits, int count) {                                             \
    count = min(count, WIDE_BITS - 1);                                                          \
    return digits >> count | (digits >> count << count != digits);                              \
  }                                                                                             \
                                                                                                \
  static T rounded_##T(term_##T x) {                                                            \
    int dropped = max(WIDE_BITS - 1 - __builtin_clzg(x.digits) - FRACTION, -x.exponent);        \
    Wide kept = dropped > 2 ? shifted_##T(x.digits, dropped - 2) : x.digits << (2 - dropped);   \
    Word digits = (kept + 1 + (kept >> 2 & 1)) >> 2;                                            \
    Word highest = AS(Word, (T)INFINITY), exponent = x.exponent + dropped;                      \
    Word size = min((min(exponent, (highest >> FRACTION) - 1) << FRACTION) + digits, highest);  \
    return x.is_negative ? -AS(T, size) : AS(T, size);                                          \
  }                                                                                             \
                                                                                                \
  static __attribute__((noinline, const)) T exact_fma_##T(T a, T b, T c) {                      \
    if (!__builtin_isfinite(a) || !__builtin_isfinite(b) || a == 0 || b == 0) return a * b + c; \
    if (!__builtin_isfinite(c)) return c;                                                       \
    term_##T x = taken_apart_##T(a), y = taken_apart_##T(b), z = taken_apart_##T(c);            \
    int lowest = 1 - (int)(AS(Word, (T)1) >> FRACTION) - FRACTION;                              \
    x = normalised_##T(x.digits * y.digits, x.exponent + y.exponent + lowest,                   \
                       x.is_negative != y.is_negative);                                         \
    z = normalised_##T(z.digits, z.exponent, z.is_negative);                                    \
    bool is_larger = x.exponent != z.exponent ? x.exponent > z.exponent : x.digits > z.digits;  \
    term_##T sum = is_larger ? x : z, other = is_larger ? z : x;                                \
    Wide added = shifted_##T(other.digits, sum.exponent - other.exponent);                      \
    sum.digits += sum.is_negative == other.is_negative ? added : -added;                        \
    return sum.digits ? rounded_##T(sum) : 0;                                                   \
  }                                                                                             \
                                                                                                \
  /* Only a fused one finds the last bit of this square. `dims` keeps it from being folded. */  \
  T __anydev_fma_##T(T a, T b, T c) {                                                           \
    T x = AS(T, AS(Word, (T)1) + (__anydev_block()->geometry.dims != 0));                       \
    bool fuses = __anydev_is_known_to_fuse() ||                                                 \
                 __anydev_rough_fma_##T(x, x, -AS(T, AS(Word, (T)1) + 2)) != 0;                 \
    return fuses ? __anydev_rough_fma_##T(a, b, c) : exact_fma_##T(a, b, c);                    \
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
