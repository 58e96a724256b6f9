// The maths, common and geometric functions, against the bounds and special cases of OpenCL C.
#include <limits.h>
#include <math.h>

#include "checks.h"

// ---- What C's library does not have, or defines otherwise

static number true_sinpi(number x) {
  number turn = remainderl(x, 2);
  if (turn == truncl(turn)) return copysignl(0, x);
  return sinl(M_PIl * (fabsl(turn) > 0.5L ? copysignl(1, turn) - turn : turn));
}

static number true_cospi(number x) {
  return sinl(M_PIl * (0.5L - fabsl(remainderl(x, 2))));
}

// glibc's gives infinity for powl(-INFINITY, -0x1p63) on x86-64.
static number true_pow(number x, number y) {
  return powl(fmodl(y, 2) == 0 ? fabsl(x) : x, y);
}

static number true_powr(number x, number y) {
  bool is_indeterminate = ((x == 0 || isinf(x)) && y == 0) || (x == 1 && isinf(y));
  return x < 0 || isnan(x) || isnan(y) || is_indeterminate ? NAN : powl(fabsl(x), y);
}

static number true_rootn(number x, number n) {
  bool is_odd = fmodl(n, 2) != 0;
  if (n == 0 || (x < 0 && !is_odd)) return NAN;
  return copysignl(powl(fabsl(x), 1 / n), is_odd ? x : 1);
}

static number true_fract(const struct type *type, number x) {
  if (x == 0 || isinf(x)) return copysignl(0, x);
  return isnan(x) ? x : fminl(fabsl(x - floorl(x)), 1 - ulp(type, 0.5L));
}

static number true_nextafter(const struct type *type, number x, number y) {
  if (isnan(x) || isnan(y)) return NAN;
  if (x == y) return y;
  return round_to(type, nextafterl(x, y), x < y ? ceill : floorl);
}

// Its sign, and its low seven bits.
static number true_quotient(number x, number y) {
  if (isnan(remainderl(x, y))) return 0;
  number rest = fmodl(fabsl(x), 128 * fabsl(y));
  number quotient = isinf(y) ? 0 : rintl((rest - remainderl(rest, y)) / fabsl(y));
  return fmodl(quotient, 128) * ((x < 0) == (y < 0) ? 1 : -1);
}

static number true_gamma_sign(number x) {
  if (isnan(x) || isinf(x)) return ANYTHING;
  if (x <= 0 && x == truncl(x)) return 0;
  return x > 0 || fmodl(floorl(x), 2) == 0 ? 1 : -1;
}

static number true_normalize(number x, number y, number z) {
  if (isnan(x) || isnan(y) || isnan(z)) return NAN;
  if (isinf(x) || isinf(y) || isinf(z)) {
    return copysignl(isinf(x) ? 1 / sqrtl(1 + !!isinf(y) + !!isinf(z)) : 0, x);
  }
  return x == 0 ? x : x / sqrtl(x * x + y * y + z * z);
}

// For a result that comes of cancelling terms of that magnitude, which must be in range.
static number among(struct question *question, number magnitude, number result) {
  question->magnitude = fmaxl(magnitude, smallest_normal(question->type));
  return magnitude < highest(question->type) / 4 && !isnan(result) ? result : ANYTHING;
}

// OpenCL gives lgamma no bound. This one is ours, and is absolute near the negative zeros.
static number true_lgamma(struct question *question, number x) {
  if (x < 0) question->magnitude = 4;
  return lgammal(x);
}

static number true_smoothstep(struct question *question, number x) {
  number t = fminl(fmaxl((x + 2) / 7, 0), 1);
  return isnan(x) ? ANYTHING : among(question, 1, t * t * (3 - 2 * t));
}

static number either_zero(number x, number y, number result) {
  return x == 0 && y == 0 ? ANYTHING : result;
}

static number if_finite(number x, number y, number result) {
  return isfinite(x) && isfinite(y) ? either_zero(x, y, result) : ANYTHING;
}

// ---- The functions: a name, an expression, the bounds for half, float and double, and a reference

// clang-format off
#define PLAIN(X, name, ...) X(name, #name "(a)", __VA_ARGS__, name##l(a))
#define TRANSCENDENTAL(X) \
  PLAIN(X, acos, 2, 4, 4)    PLAIN(X, acosh, 2, 4, 4)  PLAIN(X, asin, 2, 4, 4) \
  PLAIN(X, asinh, 2, 4, 4)   PLAIN(X, atan, 2, 5, 5)   PLAIN(X, atanh, 2, 5, 5) \
  PLAIN(X, cbrt, 2, 2, 2)    PLAIN(X, cos, 2, 4, 4)    PLAIN(X, cosh, 2, 4, 4) \
  PLAIN(X, erf, 4, 16, 16)   PLAIN(X, erfc, 4, 16, 16) PLAIN(X, exp, 2, 3, 3) \
  PLAIN(X, exp2, 2, 3, 3)    PLAIN(X, exp10, 2, 3, 3)  PLAIN(X, expm1, 2, 3, 3) \
  PLAIN(X, log, 2, 3, 3)     PLAIN(X, log2, 2, 3, 3)   PLAIN(X, log10, 2, 3, 3) \
  PLAIN(X, log1p, 2, 2, 2)   PLAIN(X, sin, 2, 4, 4)    PLAIN(X, sinh, 2, 4, 4) \
  PLAIN(X, tan, 2, 5, 5)     PLAIN(X, tanh, 2, 5, 5)   PLAIN(X, tgamma, 4, 16, 16) \
  X(acospi, "acospi(a)", 2, 5, 5, acosl(a) / M_PIl) \
  X(asinpi, "asinpi(a)", 2, 5, 5, asinl(a) / M_PIl) \
  X(atanpi, "atanpi(a)", 2, 5, 5, atanl(a) / M_PIl) \
  X(atan2, "atan2(a, b)", 2, 6, 6, atan2l(a, b)) \
  X(atan2pi, "atan2pi(a, b)", 2, 6, 6, atan2l(a, b) / M_PIl) \
  X(cospi, "cospi(a)", 2, 4, 4, true_cospi(a)) \
  X(sinpi, "sinpi(a)", 2, 4, 4, true_sinpi(a)) \
  X(tanpi, "tanpi(a)", 2, 6, 6, true_sinpi(a) / true_cospi(a)) \
  X(hypot, "hypot(a, b)", 2, 4, 4, hypotl(a, b)) \
  X(lgamma, "lgamma(a)", 4, 32, 32, true_lgamma(question, a)) \
  X(lgamma_r, "lgamma_r(a, &k)", 4, 32, 32, true_lgamma(question, a)) \
  X(pow, "pow(a, b)", 4, 16, 16, true_pow(a, b)) \
  X(pown, "pown(a, n)", 4, 16, 16, powl(a, n)) \
  X(powr, "powr(a, b)", 4, 16, 16, true_powr(a, b)) \
  X(rootn, "rootn(a, n)", 4, 16, 16, true_rootn(a, n)) \
  X(fmod, "fmod(a, b)", 0, 0, 0, fmodl(a, b)) \
  X(fmod_whole, "fmod(a, fabs(a))", 0, 0, 0, fmodl(a, fabsl(a))) \
  X(remainder, "remainder(a, b)", 0, 0, 0, remainderl(a, b)) \
  X(remquo, "remquo(a, b, &k)", 0, 0, 0, remainderl(a, b)) \
  X(sine, "sincos(a, &t)", 2, 4, 4, sinl(a)) \
  X(cosine, "sincos(a, &t), t", 2, 4, 4, cosl(a))

#define ELEMENTARY(X) \
  PLAIN(X, ceil, 0, 0, 0)  PLAIN(X, fabs, 0, 0, 0)  PLAIN(X, floor, 0, 0, 0) \
  PLAIN(X, logb, 0, 0, 0)  PLAIN(X, rint, 0, 0, 0)  PLAIN(X, round, 0, 0, 0) \
  PLAIN(X, trunc, 0, 0, 0) PLAIN(X, sqrt, 0.5, 0.5, 0.5) \
  X(rsqrt, "rsqrt(a)", 1, 2, 2, 1 / sqrtl(a)) \
  X(copysign, "copysign(a, b)", 0, 0, 0, copysignl(a, b)) \
  X(fdim, "fdim(a, b)", 0.5, 0.5, 0.5, fdiml(a, b)) \
  X(fma, "fma(a, b, c)", 0.5, 0.5, 0.5, fmal(a, b, c)) \
  X(fma_rest, "fma(a, b, -(a * b))", 0.5, 0.5, 0.5, rest_of_product(type, a, b)) \
  X(ratio, "a / b", 1, 2.5, 0.5, a / b) \
  X(mad, "mad(a, b, c)", 2, 2, 2, among(question, fabsl(a * b) + fabsl(c), a * b + c)) \
  X(fmax, "fmax(a, b)", 0, 0, 0, either_zero(a, b, fmaxl(a, b))) \
  X(fmin, "fmin(a, b)", 0, 0, 0, either_zero(a, b, fminl(a, b))) \
  X(fmax_scalar, "fmax(a, (E)2)", 0, 0, 0, fmaxl(a, 2)) \
  X(maxmag, "maxmag(a, b)", 0, 0, 0, \
    either_zero(a, b, fabsl(a) > fabsl(b) ? a : fabsl(b) > fabsl(a) ? b : fmaxl(a, b))) \
  X(minmag, "minmag(a, b)", 0, 0, 0, \
    either_zero(a, b, fabsl(a) < fabsl(b) ? a : fabsl(b) < fabsl(a) ? b : fminl(a, b))) \
  X(fract, "fract(a, &t)", 0.5, 0.5, 0.5, true_fract(type, a)) \
  X(fract_whole, "fract(a, &t), t", 0, 0, 0, floorl(a)) \
  X(modf, "modf(a, &t)", 0, 0, 0, modfl(a, &b)) \
  X(modf_whole, "modf(a, &t), t", 0, 0, 0, truncl(a)) \
  X(frexp, "frexp(a, &k)", 0, 0, 0, frexpl(a, &(int){0})) \
  X(ldexp, "ldexp(a, n)", 0, 0, 0, \
    round_to(type, ldexpl(a, (int)fminl(fmaxl(n, -5000), 5000)), rintl)) \
  X(ldexp_scalar, "ldexp(a, -3)", 0, 0, 0, round_to(type, a / 8, rintl)) \
  X(nextafter, "nextafter(a, b)", 0, 0, 0, true_nextafter(type, a, b)) \
  X(max, "max(a, b)", 0, 0, 0, if_finite(a, b, fmaxl(a, b))) \
  X(min, "min(a, b)", 0, 0, 0, if_finite(a, b, fminl(a, b))) \
  X(clamp, "clamp(a, (E)-2, (E)5)", 0, 0, 0, fminl(fmaxl(a, -2), 5)) \
  X(degrees, "degrees(a)", 2, 2, 2, a * 180 / M_PIl) \
  X(radians, "radians(a)", 2, 2, 2, a * M_PIl / 180) \
  X(mix, "mix(a, b, (E)0.25f)", 2, 2, 2, among(question, fabsl(a) + fabsl(b), a + (b - a) / 4)) \
  X(sign, "sign(a)", 0, 0, 0, isnan(a) ? 0 : a == 0 ? a : copysignl(1, a)) \
  X(step, "step(a, b)", 0, 0, 0, !(b < a)) \
  X(smoothstep, "smoothstep((E)-2, (E)5, a)", 4, 4, 4, true_smoothstep(question, a))

#define GIVING_AN_INT(X) \
  X(exponent, "frexp(a, &k), k", 0, 0, 0, isfinite(a) && a != 0 ? logbl(a) + 1 : 0) \
  X(ilogb, "ilogb(a)", 0, 0, 0, !isfinite(a) ? INT_MAX : a == 0 ? INT_MIN : logbl(a)) \
  X(gamma_sign, "lgamma_r(a, &k), k", 0, 0, 0, true_gamma_sign(a)) \
  X(quotient, "remquo(a, b, &k), k", 0, 0, 0, true_quotient(a, b))

#define V(n, ...) "(JOIN(E, " #n "))(" #__VA_ARGS__ ")"
#define GEOMETRIC(X) \
  X(dot1, "dot(a, b)", 0.5, 0.5, 0.5, a * b) \
  X(dot4, "dot(" V(4, a, b, c, 1) ", " V(4, b, c, 2, a) ")", 4, 4, 4, \
    among(question, fabsl(a * b) + fabsl(b * c) + 2 * fabsl(c) + fabsl(a), \
          a * b + b * c + 2 * c + a)) \
  X(cross3, "cross(" V(3, a, b, c) ", " V(3, c, 1, b) ").y", 2, 2, 2, \
    among(question, c * c + fabsl(a * b), c * c - a * b)) \
  X(cross4, "cross(" V(4, a, b, c, a) ", " V(4, c, 1, b, c) ").w", 0, 0, 0, 0) \
  X(length3, "length(" V(3, a, b, c) ")", 2, 4, 4, sqrtl(a * a + b * b + c * c)) \
  X(distance1, "distance(a, b)", 1, 1, 1, fabsl(a - b)) \
  X(distance2, "distance(" V(2, a, b) ", " V(2, c, 1) ")", 2, 4, 4, \
    sqrtl((a - c) * (a - c) + (b - 1) * (b - 1))) \
  X(normalize1, "normalize(a)", 0, 0, 0, true_normalize(a, 0, 0)) \
  X(normalize3, "normalize(" V(3, a, b, c) ").x", 2, 5, 5, true_normalize(a, b, c))

// OpenCL does not promise these, but a program that casts them to int takes them for granted.
#define BASE ((int)n & 31)
#define EXPONENT ((int)n >> 5 & 7)
#define WHOLE(X) \
  X(whole_pow, "pow((E)(n & 31), (E)(n >> 5 & 7))", 0, 0, 0, if_small(powl(BASE, EXPONENT))) \
  X(whole_pown, "pown((E)(n & 31), n >> 5 & 7)", 0, 0, 0, if_small(powl(BASE, EXPONENT))) \
  X(whole_exp2, "exp2((E)(n & 31))", 0, 0, 0, ldexpl(1, BASE)) \
  X(whole_log2, "log2(ldexp((E)1, n & 31))", 0, 0, 0, BASE) \
  X(whole_log10, "log10(rint(pown((E)10, n >> 5 & 7)))", 0, 0, 0, EXPONENT) \
  X(whole_cbrt, "cbrt((E)((n & 255) * (n & 255) * (n & 255)))", 0, 0, 0, (int)n & 255) \
  X(whole_tgamma, "tgamma((E)((n & 7) + 1))", 0, 0, 0, rintl(tgammal(((int)n & 7) + 1)))

// OpenCL leaves the native_ functions' range and error open. These get 2^-11 for modest arguments.
#define MODEST(value) (a > 0.01L && a < 1.5L && fabsl(b) > 0.01L && fabsl(b) < 8 \
                           ? among(question, 1, value) : ANYTHING)
#define ROUGH(X, name, arguments, value) \
  X(half_##name, "half_" #name arguments, 0, 8192, 0, value) \
  X(native_##name, "native_" #name arguments, 0, 4096, 0, MODEST(value))
#define APPROXIMATE(X) \
  ROUGH(X, cos, "(a)", cosl(a))       ROUGH(X, divide, "(a, b)", a / b) \
  ROUGH(X, exp, "(a)", expl(a))       ROUGH(X, exp2, "(a)", exp2l(a)) \
  ROUGH(X, exp10, "(a)", exp10l(a))   ROUGH(X, log, "(a)", logl(a)) \
  ROUGH(X, log2, "(a)", log2l(a))     ROUGH(X, log10, "(a)", log10l(a)) \
  ROUGH(X, recip, "(a)", 1 / a)       ROUGH(X, powr, "(a, b)", true_powr(a, b)) \
  ROUGH(X, rsqrt, "(a)", 1 / sqrtl(a)) ROUGH(X, sin, "(a)", sinl(a)) \
  ROUGH(X, sqrt, "(a)", sqrtl(a))     ROUGH(X, tan, "(a)", tanl(a)) \
  X(fast_length, "fast_length(" V(2, a, b) ")", 0, 8192, 0, MODEST(hypotl(a, b))) \
  X(fast_distance, "fast_distance(" V(2, a, b) ", " V(2, b, 0) ")", 0, 8192, 0, \
    MODEST(hypotl(a - b, b))) \
  X(fast_normalize, "fast_normalize(" V(3, a, b, 1) ").y", 0, 8192, 0, \
    MODEST(true_normalize(b, a, 1)))
// clang-format on

static number if_small(number x) {
  return x < 0x1p24L ? x : ANYTHING;
}

// A device might flush a denormal for just one of its two uses.
static number rest_of_product(const struct type *type, number a, number b) {
  if (a * b != 0 && fminl(fabsl(a), fabsl(b)) < smallest_normal(type)) return ANYTHING;
  return fmal(a, b,
              type == &types[DOUBLE] ? -((double)a * (double)b) : -round_to(type, a * b, rintl));
}

#define DEFINE(name, expression, for_half, for_float, for_double, ...) REFERENCE(name, __VA_ARGS__)
TRANSCENDENTAL(DEFINE)
ELEMENTARY(DEFINE)
GIVING_AN_INT(DEFINE)
GEOMETRIC(DEFINE)
WHOLE(DEFINE)
APPROXIMATE(DEFINE)

#define ROW(name, expression, for_half, for_float, for_double, ...) \
  {expression, result, expect_##name, (double[]){for_half, for_float, for_double}[type - HALF], 0},
#define RUN(list, result_type, width, count)                                   \
  do {                                                                         \
    const struct type *result = &types[result_type];                           \
    const struct check checks[] = {list(ROW)};                                 \
    run_checks(fixture, &types[type], width, count, checks, COUNT_OF(checks)); \
  } while (0)

static void check_scalars(const struct fixture *fixture, int type) {
  RUN(TRANSCENDENTAL, type, 1, 16384);
  RUN(ELEMENTARY, type, 1, 8192);
  RUN(GIVING_AN_INT, INT, 1, 4096);
  RUN(GEOMETRIC, type, 1, 4096);
}

static void half_maths_is_within_its_bounds(struct fixture *fixture) {
  check_scalars(fixture, HALF);
}

static void float_maths_is_within_its_bounds(struct fixture *fixture) {
  check_scalars(fixture, FLOAT);
}

static void double_maths_is_within_its_bounds(struct fixture *fixture) {
  check_scalars(fixture, DOUBLE);
}

static void whole_results_are_exact(struct fixture *fixture) {
  for (int type = FLOAT; type <= DOUBLE; type++) {
    RUN(WHOLE, type, 1, 8192);
  }
}

static void division_is_correctly_rounded_on_request(struct fixture *fixture) {
  const struct check check = {"a / b", &types[FLOAT], expect_ratio, 0.5, 0};
  run_checks_with("-cl-fp32-correctly-rounded-divide-sqrt", fixture, check.result, 1, 16384, &check,
                  1);
}

static void approximate_functions_are_near(struct fixture *fixture) {
  int type = FLOAT;
  RUN(APPROXIMATE, FLOAT, 1, 8192);
}

static void vectors_get_the_result_of_each_element(struct fixture *fixture) {
  for (int type = HALF; type <= DOUBLE; type++) {
    RUN(ELEMENTARY, type, 4 - (type - HALF), 2048);
    RUN(GIVING_AN_INT, INT, 2, 2048);
    if (type == FLOAT || round_count > 1) RUN(TRANSCENDENTAL, type, 2, 2048);
  }
}

const struct behaviour maths_cases[] = {
    BEHAVIOUR(half_maths_is_within_its_bounds),
    BEHAVIOUR(float_maths_is_within_its_bounds),
    BEHAVIOUR(double_maths_is_within_its_bounds),
    BEHAVIOUR(whole_results_are_exact),
    BEHAVIOUR(division_is_correctly_rounded_on_request),
    BEHAVIOUR(approximate_functions_are_near),
    BEHAVIOUR(vectors_get_the_result_of_each_element),
    {0},
};
