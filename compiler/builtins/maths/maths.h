// What the maths functions share. T is float or double, and so is a literal without a suffix.
//
// Each function is arithmetic and selects over its usual range, so that it vectorises, and keeps to
// its bound whether or not `a * b + c` is fused.
#pragma once

#include "compiler/builtins/maths/coefficients.h"
#include "compiler/builtins/types.h"

#if BITS == 32
#define BY_TYPE(for_float, for_double) (for_float)
#else
#define BY_TYPE(for_float, for_double) (for_double)
#endif

#define FRACTION_BITS BY_TYPE(23, 52)
#define BIAS BY_TYPE(127, 1023)
#define SMALLEST_NORMAL BY_TYPE(FLT_MIN, DBL_MIN)
#define SIGN_BIT ((word)1 << (BITS - 1))

// Adding this rounds a number to an integer, which is then in the low bits of the sum.
#define ROUNDER BY_TYPE(0x1.8p23, 0x1.8p52)

typedef UNSIGNED() word;

// Steps that a target may have a quicker way to. The first is 1 / x within 1 ulp, though it may
// take denormals for zero. The second is `result` if x is positive and finite, and else log(x).
OVERLOAD T __anydev_reciprocal(T x);
OVERLOAD T __anydev_finish_log(T x, T result);

HELPER word bits_of(T x) {
  return AS(word, x);
}

HELPER T from_bits(word bits) {
  return AS(T, bits);
}

// Only the low bits of n count, so it may come straight from a sum with ROUNDER.
HELPER T power_of_two(word n) {
  return from_bits((n + BIAS) << FRACTION_BITS);
}

// x 2^n, for x near 1 and n up to twice the range of an exponent. It is rounded once.
HELPER T scaled(T x, word n) {
  return x * power_of_two(n >> 1) * power_of_two(n - (n >> 1));
}

// Unlike fmin and fmax, these keep a NaN.
HELPER T at_most(T x, T limit) {
  return x > limit ? limit : x;
}

HELPER T at_least(T x, T limit) {
  return x < limit ? limit : x;
}

HELPER T negated_if(T x, word sign) {
  return from_bits(bits_of(x) ^ (sign & SIGN_BIT));
}

// LLVM would make two comparisons of x into one test of its class, which takes a dozen steps.
HELPER bool is_positive_and_finite(T x) {
  return bits_of(x) - 1 < bits_of(HIGHEST);
}

// x 2^60, for a positive denormal. It has no arithmetic on x, which some devices take for zero.
HELPER T raised(T x) {
  T unit = SMALLEST_NORMAL * 0x1p60;
  return from_bits(bits_of(x) | bits_of(unit)) - unit;
}

HELPER T horner(T x, constant T *terms, int count) {
  T sum = terms[count - 1];
#pragma unroll
  for (int i = count - 2; i >= 0; i--) {
    sum = sum * x + terms[i];
  }
  return sum;
}

#define POLYNOMIAL(name, x) horner(x, name##_terms, sizeof name##_terms / sizeof(T))

// As fma where c nearly cancels the product. Elsewhere it may round more than once, which is far
// quicker than a true fma on a processor that has none. A target may have its own.
OVERLOAD T __anydev_fused(T a, T b, T c);
#define fused __anydev_fused

// A number with up to twice the digits of T, as the sum of two.
typedef struct {
  T high, low;
} pair;

HELPER pair exact_sum(T larger, T smaller) {
  T high = larger + smaller;
  return (pair){high, larger - high + smaller};
}

HELPER pair product(T a, T b) {
  T high = a * b;
  return (pair){high, fused(a, b, -high)};
}

HELPER pair product(pair a, T b) {
  pair result = product(a.high, b);
  return (pair){result.high, a.low * b + result.low};
}

HELPER pair product(pair a, pair b) {
  pair result = product(a, b.high);
  return (pair){result.high, a.high * b.low + result.low};
}

HELPER pair sum(pair larger, pair smaller) {
  pair result = exact_sum(larger.high, smaller.high);
  return (pair){result.high, result.low + (larger.low + smaller.low)};
}
