// Sines, cosines and tangents.
#include "compiler/builtins/maths/maths.h"

// So many right angles, of which only the low two bits count, and at most about half of one more.
typedef struct {
  word quadrant;
  T rest;
} angle;

// A call vectorises only if it returns one number. The top two bits of the exponent are the same in
// every rest, so they can carry the quadrant.
HELPER word packed(word quadrant, T rest) {
  return bits_of(rest) ^ (quadrant & 3) << (BITS - 3);
}

HELPER angle unpacked(word both) {
  word quadrant = (both >> (BITS - 3) ^ 1) & 3;
  return (angle){quadrant, from_bits(both ^ quadrant << (BITS - 3))};
}

HELPER ulong bits_of_two_over_pi(int first) {
  constant ulong *words = two_over_pi_words + first / 64;
  return words[0] << first % 64 | words[1] >> 1 >> (63 - first % 64);
}

// In radians. A right angle is 2^62 in `high`. The float's form needs no doubles, which some devices
// lack, and `high` alone has enough digits for it.
HELPER T part_of_right_angle(ulong high, ulong low) {
#if BITS == 32
  return (float)mul_hi(high << 2, 0xc90fdaa22168c235UL) * 0x1p-63; // that is pi / 4
#else
  pair fraction = exact_sum((double)(high >> 11) * 0x1p-51,
                            (double)(high & 0x7ff) * 0x1p-62 + (double)low * 0x1p-126);
  pair rest = product(fraction, (pair){half_pi_parts[0], half_pi_parts[1]});
  return rest.high + rest.low;
#endif
}

// The packed angle of an x that is at least 1, if finite. Few kernels ever call this.
//
// Payne and Hanek's way: x is an integer times a power of two, so the earlier bits of 2 / pi give
// only whole turns, and the next 192 are enough for the double that is nearest to a right angle.
__attribute__((noinline, const)) word JOIN(__anydev_reduce_large_, T)(T x) {
  ulong digits = (ulong)bits_of(x) << (64 - FRACTION_BITS) >> 12 | 1UL << 52;
  int first = (int)(bits_of(x) >> FRACTION_BITS) - (BIAS + 52) + 62;
  ulong middle = bits_of_two_over_pi(first + 64);
  ulong carried = mul_hi(digits, bits_of_two_over_pi(first + 128));
  ulong low = digits * middle + carried;
  ulong high = digits * bits_of_two_over_pi(first) + mul_hi(digits, middle) + (low < carried);

  ulong quadrant = (high + (1UL << 61)) >> 62;
  ulong sign = (long)(high << 2) >> 63;
  return packed(quadrant, negated_if(part_of_right_angle((high ^ sign) << 2 >> 2, low ^ sign), sign));
}

// Of |x|.
HELPER angle reduce_radians(T x) {
  T a = fabs(x);
  T rounded = a * M_2_PI + ROUNDER;
  T n = rounded - ROUNDER;
  T rest = fused(n, -half_pi_parts[0], a);
  rest = fused(n, -half_pi_parts[1], rest);
  rest = fused(n, -half_pi_parts[2], rest);
  if (__builtin_expect(a > BY_TYPE(0x1p18, 0x1p26), false)) {
    angle large = unpacked(JOIN(__anydev_reduce_large_, T)(a));
    return (angle){large.quadrant, a < INFINITY ? large.rest : NAN};
  }
  return (angle){bits_of(rounded), rest};
}

// Of pi |x|. Every step but the last is exact.
HELPER angle reduce_half_turns(T x) {
  T a = fabs(x);
  a -= 2 * trunc(0.5 * a);
  T rounded = 2 * a + ROUNDER;
  return (angle){bits_of(rounded), (a - 0.5 * (rounded - ROUNDER)) * M_PI};
}

HELPER T sine(angle x) {
  T z = x.rest * x.rest;
  T sine_of_rest = x.rest * z * POLYNOMIAL(sin, z) + x.rest;
  T cosine_of_rest = z * POLYNOMIAL(cos, z) + 1;
  return negated_if(x.quadrant & 1 ? cosine_of_rest : sine_of_rest, x.quadrant << (BITS - 2));
}

HELPER T cosine(angle x) {
  return sine((angle){x.quadrant + 1, x.rest});
}

OVERLOAD T sin(T x) {
  return negated_if(sine(reduce_radians(x)), bits_of(x));
}

OVERLOAD T cos(T x) {
  return cosine(reduce_radians(x));
}

OVERLOAD T tan(T x) {
  angle reduced = reduce_radians(x);
  return negated_if(sine(reduced) / cosine(reduced), bits_of(x));
}

#define SINCOS(space)                             \
  OVERLOAD T sincos(T x, space T *cosine_of_x) {  \
    angle reduced = reduce_radians(x);            \
    *cosine_of_x = cosine(reduced);               \
    return negated_if(sine(reduced), bits_of(x)); \
  }
FOR_WRITABLE_SPACES(SINCOS)

// Adding 0 turns -0 into 0, which gives the signs that OpenCL asks for at every zero and pole.
OVERLOAD T sinpi(T x) {
  return negated_if(sine(reduce_half_turns(x)) + 0, bits_of(x));
}

OVERLOAD T cospi(T x) {
  return cosine(reduce_half_turns(x)) + 0;
}

OVERLOAD T tanpi(T x) {
  return sinpi(x) / cospi(x);
}
