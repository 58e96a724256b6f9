// The integer and relational functions, and the conversions.
#include <math.h>
#include <stdio.h>

#include "checks.h"

__extension__ typedef __int128 wide;
__extension__ typedef unsigned __int128 unsigned_wide;

#define DEFINE(name, expression, result, ...) REFERENCE(name, __VA_ARGS__)
#define ROW(name, expression, result, ...) {expression, result, expect_##name, 0, 0},

// Vectors take longer to build, so each type has one width, and each width some types.
static int some_width(int type) {
  static const int widths[TYPE_COUNT] = {16, 3, 8, 2, 4, 3, 2, 2, 8, 4, 3};
  return widths[type];
}

// ---- Integers

static number wrapped(const struct type *type, wide value) {
  return from_bits(type, (uint64_t)value);
}

static uint64_t own_bits(const struct type *type, number value) {
  return bits_of(type, value) & UINT64_MAX >> (64 - type->bits);
}

static wide high_half(const struct type *type, number a, number b) {
  return (wide)((unsigned_wide)(wide)a * (unsigned_wide)(wide)b >> type->bits);
}

static number rotated(const struct type *type, number a, number b) {
  unsigned_wide shifted = (unsigned_wide)own_bits(type, a)
                          << own_bits(type, b) % (unsigned)type->bits;
  return wrapped(type, (wide)(shifted | shifted >> type->bits));
}

static bool has_top_bit(const struct type *type, number value) {
  return own_bits(type, value) >> (type->bits - 1);
}

static number selected(const struct question *question, number mask) {
  bool is_set =
      question->width > 1 ? has_top_bit(question->type, mask) : own_bits(question->type, mask) != 0;
  return is_set ? question->inputs.b : question->inputs.a;
}

static number mixed_bits(const struct type *type, number a, number b, number c) {
  uint64_t mask = bits_of(type, c);
  return from_bits(type, (bits_of(type, a) & ~mask) | (bits_of(type, b) & mask));
}

static number product_of_24_bits(const struct type *type, number a, number b, number c) {
  return wrapped(type, (wide)(floorl(a / 256) * floorl(b / 256) + c));
}

// clang-format off
#define INTEGER(X) \
  X(abs, "abs(a)", positive, fabsl(a)) \
  X(abs_diff, "abs_diff(a, b)", positive, fabsl(a - b)) \
  X(add_sat, "add_sat(a, b)", type, round_to(type, a + b, truncl)) \
  X(sub_sat, "sub_sat(a, b)", type, round_to(type, a - b, truncl)) \
  X(mad_sat, "mad_sat(a, b, c)", type, round_to(type, fmal(a, b, c), truncl)) \
  X(hadd, "hadd(a, b)", type, ((wide)a + (wide)b) >> 1) \
  X(rhadd, "rhadd(a, b)", type, ((wide)a + (wide)b + 1) >> 1) \
  X(mul_hi, "mul_hi(a, b)", type, wrapped(type, high_half(type, a, b))) \
  X(mad_hi, "mad_hi(a, b, c)", type, wrapped(type, high_half(type, a, b) + (wide)c)) \
  X(max, "max(a, b)", type, fmaxl(a, b)) \
  X(min, "min(a, b)", type, fminl(a, b)) \
  X(max_scalar, "max(a, (E)9)", type, fmaxl(a, 9)) \
  X(clamp, "clamp(a, min(b, c), max(b, c))", type, fminl(fmaxl(a, fminl(b, c)), fmaxl(b, c))) \
  X(clamp_scalar, "clamp(a, (E)3, (E)99)", type, fminl(fmaxl(a, 3), 99)) \
  X(clz, "clz(a)", type, a == 0 ? type->bits : type->bits - 1 - logbl(own_bits(type, a))) \
  X(ctz, "ctz(a)", type, a == 0 ? type->bits : __builtin_ctzll(own_bits(type, a))) \
  X(popcount, "popcount(a)", type, __builtin_popcountll(own_bits(type, a))) \
  X(rotate, "rotate(a, b)", type, rotated(type, a, b)) \
  X(select, "select(a, b, c)", type, selected(question, c)) \
  X(bitselect, "bitselect(a, b, c)", type, mixed_bits(type, a, b, c))
#define NARROW(X) \
  X(upsample, "upsample(a, abs(b))", twice, ldexpl(a, type->bits) + fabsl(b))
#define OF_32_BITS(X) \
  X(mul24, "mul24(a >> 8, b >> 8)", type, product_of_24_bits(type, a, b, 0)) \
  X(mad24, "mad24(a >> 8, b >> 8, c)", type, product_of_24_bits(type, a, b, c))
// clang-format on

INTEGER(DEFINE)
NARROW(DEFINE)
OF_32_BITS(DEFINE)

static void integer_functions_are_exact(struct fixture *fixture) {
  for (int i = CHAR; i <= ULONG; i++) {
    const struct type *type = &types[i], *positive = &types[i | 1], *twice = &types[i + 2];
    const struct check checks[] = {INTEGER(ROW) NARROW(ROW) OF_32_BITS(ROW)};
    size_t count = COUNT_OF(checks) - (type->bits == 64 ? 3 : type->bits == 32 ? 0 : 2);
    run_checks(fixture, type, 1, 4096, checks, count);
    run_checks(fixture, type, some_width(i), 2048, checks, count);
  }
}

// ---- Tests of floating numbers

#define IS(condition) ((condition) ? (question->width > 1 ? -1 : 1) : 0)

// clang-format off
#define RELATIONAL(X) \
  X(isequal, "isequal(a, b)", truth, IS(a == b)) \
  X(isnotequal, "isnotequal(a, b)", truth, IS(a != b)) \
  X(isgreater, "isgreater(a, b)", truth, IS(a > b)) \
  X(isgreaterequal, "isgreaterequal(a, b)", truth, IS(a >= b)) \
  X(isless, "isless(a, b)", truth, IS(a < b)) \
  X(islessequal, "islessequal(a, b)", truth, IS(a <= b)) \
  X(islessgreater, "islessgreater(a, b)", truth, IS(islessgreater(a, b))) \
  X(isordered, "isordered(a, b)", truth, IS(!isunordered(a, b))) \
  X(isunordered, "isunordered(a, b)", truth, IS(isunordered(a, b))) \
  X(isfinite, "isfinite(a)", truth, IS(isfinite(a))) \
  X(isinf, "isinf(a)", truth, IS(isinf(a))) \
  X(isnan, "isnan(a)", truth, IS(isnan(a))) \
  X(isnormal, "isnormal(a)", truth, IS(isfinite(a) && fabsl(a) >= smallest_normal(type))) \
  X(signbit, "signbit(a)", truth, IS(signbit(a))) \
  X(nan, "nan(BITS_OF(c))", type, NAN) \
  X(select_floating, "select(a, b, BITS_OF(c))", type, selected(question, c)) \
  X(bitselect_floating, "bitselect(a, b, c)", type, mixed_bits(type, a, b, c))
// clang-format on

RELATIONAL(DEFINE)

static void relational_functions_are_exact(struct fixture *fixture) {
  for (int i = 0; i < 2 * 3; i++) {
    const struct type *type = &types[HALF + i / 2];
    int width = i % 2 ? some_width(HALF + i / 2) : 1;
    const struct type *truth = integer_type(width > 1 ? type->bits : 32, true);
    const struct check checks[] = {RELATIONAL(ROW)};
    run_checks(fixture, type, width, 2048, checks, COUNT_OF(checks));
  }
}

// ---- Conversions

static const struct {
  const char *suffix;
  number (*whole)(number);
} modes[] = {{"", NULL}, {"_rte", rintl}, {"_rtz", truncl}, {"_rtp", ceill}, {"_rtn", floorl}};

// The variants are the modes, and then those that saturate.
static number expect_conversion(struct question *question) {
  const struct type *to = question->result;
  number (*whole)(number) = modes[(size_t)question->variant % COUNT_OF(modes)].whole;
  if (!whole) whole = to->digits ? rintl : truncl;
  number a = question->inputs.a, result = round_to(to, a, whole);
  if (to->digits || (size_t)question->variant >= COUNT_OF(modes)) return result;
  if (!question->type->digits) return wrapped(to, (wide)a);
  return result == whole(a) ? result : ANYTHING;
}

// Of every `step` conversions, it checks one.
static void check_conversions(const struct fixture *fixture, int from, int width, int step) {
  enum { MOST = TYPE_COUNT * 2 * COUNT_OF(modes) };
  struct check checks[MOST];
  char expressions[MOST][32];
  size_t count = 0;
  for (int i = from % step; i < MOST; i += step) {
    const struct type *to = &types[i % TYPE_COUNT];
    int variant = i / TYPE_COUNT;
    bool saturates = (size_t)variant >= COUNT_OF(modes);
    if (saturates && to->digits) continue;
    snprintf(expressions[count], sizeof expressions[count], "convert_%s%.0d%s%s(a)", to->name,
             width > 1 ? width : 0, saturates ? "_sat" : "",
             modes[(size_t)variant % COUNT_OF(modes)].suffix);
    checks[count] = (struct check){expressions[count], to, expect_conversion, 0, variant};
    count++;
  }
  run_checks(fixture, &types[from], width, 2048, checks, count);
}

static void conversions_round_and_saturate(struct fixture *fixture) {
  for (int from = 0; from < TYPE_COUNT; from++) {
    check_conversions(fixture, from, 1, 1);
    check_conversions(fixture, from, some_width(from), round_count > 1 ? 1 : 7);
  }
}

const struct behaviour exact_cases[] = {
    BEHAVIOUR(integer_functions_are_exact),
    BEHAVIOUR(relational_functions_are_exact),
    BEHAVIOUR(conversions_round_and_saturate),
    {0},
};
