// The steps of e^x, which is 2^n e^r for an integer n and a small r.
#pragma once

#include "compiler/builtins/maths/maths.h"

// Past these, even half of e^x overflows, and e^x rounds to zero.
#define EXP_HIGHEST BY_TYPE(89.6, 710.6)
#define EXP_LOWEST BY_TYPE(-104.0, -746.0)

typedef struct {
  word n; // in the low bits
  T r;
} reduced_power;

// For an x in units of which `log_of_2` make a doubling. `doublings` is the inverse of that.
HELPER reduced_power reduce_power(T x, T doublings, constant T *log_of_2) {
  T rounded = x * doublings + ROUNDER;
  T n = rounded - ROUNDER;
  return (reduced_power){bits_of(rounded), x - n * log_of_2[0] - n * log_of_2[1]};
}

HELPER T small_expm1(T r) {
  return r * r * POLYNOMIAL(exp, r) + r;
}

HELPER T exp_of(word n, T r) {
  return scaled(1 + small_expm1(r), n);
}

// Out of range, the low part may be anything.
HELPER T exp_of(pair x) {
  T high = at_least(at_most(x.high, EXP_HIGHEST), EXP_LOWEST);
  reduced_power power = reduce_power(high, M_LOG2E, ln2_parts);
  return exp_of(power.n, power.r + (high == x.high ? x.low : 0));
}
