// The steps of log(x), which is n log(2) + log(1 + f) for an integer n and a small f.
#pragma once

#include "compiler/builtins/maths/maths.h"

typedef struct {
  T n, f;
} reduced_log;

// 1 + f is from the root of 1/2 to the root of 2. x must be positive and finite.
HELPER reduced_log reduce_log(T x) {
  bool is_denormal = x < SMALLEST_NORMAL;
  word bits = bits_of(is_denormal ? raised(x) : x);
#if BITS == 32
  int exponent = (bits - bits_of(M_SQRT1_2)) & 0xff800000;
  return (reduced_log){(T)exponent * 0x1p-23 + (is_denormal ? -60.0 : 0.0),
                       from_bits(bits - exponent) - 1};
#else
  // Few processors can shift a vector of signed longs, or convert one.
  word biased = (bits + (bits_of(1.0) - bits_of(M_SQRT1_2))) >> FRACTION_BITS;
  T n = from_bits(bits_of(ROUNDER) | biased) - (ROUNDER + BIAS + (is_denormal ? 60.0 : 0.0));
  return (reduced_log){n, from_bits(bits - ((biased - BIAS) << FRACTION_BITS)) - 1};
#endif
}

// log(x) with the extra digits that a power needs, as 2 atanh(u / 2) for u = 2f / (2 + f).
HELPER pair precise_log(T x) {
  reduced_log parts = reduce_log(x);
  T f = parts.f;
  T inverse = __anydev_reciprocal(0.5 * f + 1);
  T u = f * inverse;
  T u_low = fused(-0.5 * f, u, f - u) * inverse;
  pair whole = exact_sum(parts.n * ln2_parts[0], u);
  whole.low += parts.n * ln2_parts[1];
#if BITS == 32
  T z = u * u;
  T tail = (POLYNOMIAL(atanh, z) * z + twelfth_parts[0]) * u + 0.25 * u_low;
  return exact_sum(whole.high, tail * z + (whole.low + u_low));
#else
  pair z = product(u, u);
  pair factor = exact_sum(twelfth_parts[0], POLYNOMIAL(atanh, z.high) * z.high);
  factor.low += twelfth_parts[1];
  whole.low += 0.25 * z.high * u_low + u_low;
  whole = sum(whole, product(product(z, u), factor));
  return exact_sum(whole.high, whole.low);
#endif
}
