// The gamma function and its logarithm.
#include "compiler/builtins/maths/exponential.h"
#include "compiler/builtins/maths/logarithm.h"

#define STIRLING_FROM 10

static constant T stirling_constant = 0.418938533204672741780; // log(2 pi / e) / 2

// gamma(x) is above / (below (1 + rest)).
typedef struct {
  T above, below, rest;
} small_gamma;

// Steps toward 1 by gamma(x + 1) = x gamma(x). Each factor is exact, and so are the factorials.
HELPER small_gamma step_to_one(T x) {
  small_gamma result = {1, 1, 0};
  for (; x > 1.5; x--) {
    result.above *= x - 1;
  }
  for (; x < -0.5; x++) {
    result.below *= x;
  }
  if (x < 0.5) result.below *= x;
  T t = x < 0.5 ? x : x - 1;
  result.rest = t * POLYNOMIAL(gamma, t);
  return result;
}

// log |gamma(x)| by Stirling's series. For x = -a, |gamma(x)| is pi / (a |sinpi(a)| gamma(a)).
HELPER pair large_log_gamma(T x) {
  T a = fabs(x);
  T inverse = 1 / a;
  pair log_less_one = sum(precise_log(a), (pair){-1, 0});
  T rest = POLYNOMIAL(stirling, inverse * inverse) * inverse + stirling_constant;
  pair result = sum(product(log_less_one, a - 0.5), (pair){rest, 0});
  if (x > 0) return result;
  return sum((pair){-result.high, -result.low}, precise_log(M_PI * inverse / fabs(sinpi(a))));
}

HELPER bool is_pole(T x) {
  return x <= 0 && x == trunc(x);
}

HELPER int sign_of_gamma(T x) {
  if (x != x || is_pole(x)) return 0;
  return x < 0 && sinpi(x) < 0 ? -1 : 1;
}

OVERLOAD T tgamma(T x) {
  if (is_pole(x)) return x == 0 ? 1 / x : NAN;
  if (fabs(x) >= STIRLING_FROM) return sign_of_gamma(x) * exp_of(large_log_gamma(at_most(x, 200)));
  small_gamma parts = step_to_one(x);
  return parts.above / (1 + parts.rest) / parts.below;
}

OVERLOAD T lgamma(T x) {
  if (is_pole(x)) return INFINITY;
  if (x > 0x1p60) return x * (log(x) - 1);
  if (fabs(x) >= STIRLING_FROM) {
    pair result = large_log_gamma(x);
    return result.high + result.low;
  }
  small_gamma parts = step_to_one(x);
  T of_factors = log(fabs(parts.above * parts.below)); // one of them is 1
  return (x < 1 ? -of_factors : of_factors) - log1p(parts.rest);
}

#define LGAMMA_R(space)                       \
  OVERLOAD T lgamma_r(T x, space int *sign) { \
    *sign = sign_of_gamma(x);                 \
    return lgamma(x);                         \
  }
FOR_WRITABLE_SPACES(LGAMMA_R)
