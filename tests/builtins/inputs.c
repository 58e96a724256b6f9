#include "inputs.h"

#include <limits.h>
#include <math.h>

#include "base/macros.h"
#include "faults/random.h"

enum { SPECIAL_COUNT = 32 };

static number special(const struct type *type, uint64_t index) {
  index %= SPECIAL_COUNT;
  uint64_t place = index / 2;
  if (!type->digits) {
    uint64_t top = (uint64_t)1 << (type->bits - 1);
    const uint64_t patterns[] = {
        0,   1,       2,       7,    127,   128,   255,       256,
        top, top - 1, top / 2, 2049, 65519, 65520, 0x1000001, 0x20000000000001};
    return from_bits(type, index & 1 ? ~patterns[place] : patterns[place]);
  }
  const number magnitudes[] = {0,
                               1,
                               0.5L,
                               1.5L,
                               2,
                               2.5L,
                               3,
                               127.5L,
                               0x1p31L,
                               0x1p63L,
                               ulp(type, 0),
                               smallest_normal(type),
                               1 - ulp(type, 0.5L),
                               highest(type),
                               INFINITY,
                               NAN};
  return round_to(type, index & 1 ? -magnitudes[place] : magnitudes[place], rintl);
}

static number uniform(uint64_t *state, number limit) {
  return ((number)random_below(state, SIZE_MAX) / (number)SIZE_MAX * 2 - 1) * limit;
}

// Of any magnitude from 2^low to 2^high.
static number spread(uint64_t *state, int low, int high) {
  return ldexpl(uniform(state, 1), low + (int)random_below(state, (size_t)(high - low) + 1));
}

static number random_floating(const struct type *type, uint64_t *state) {
  number exponents = logbl(highest(type)) + type->digits;
  switch (random_below(state, 10)) {
    case 0:
    case 1:
      return from_bits(type, random_below(state, SIZE_MAX));
    case 2:
      return uniform(state, 1);
    case 3:
      return uniform(state, 8);
    case 4:
      return uniform(state, exponents);
    case 5:
      return spread(state, -30, 66);
    case 6:
      return 1 + spread(state, -type->digits, 0);
    case 7:
      return rintl(spread(state, 0, 30)) * M_PI_2l;
    case 8:
      return rintl(spread(state, 0, 12)) / 2;
    default: { // halfway between two numbers of a narrower type, or next to that
      const struct type *narrow = &types[HALF + random_below(state, 2)];
      number tie = from_bits(narrow, random_below(state, SIZE_MAX));
      if (isfinite(tie)) tie += ulp(narrow, tie) / 2 + rintl(uniform(state, 1)) * ulp(type, tie);
      return tie;
    }
  }
}

static number random_value(const struct type *type, uint64_t *state) {
  if (type->digits) return round_to(type, random_floating(type, state), rintl);
  uint64_t bits = random_below(state, SIZE_MAX);
  if (random_below(state, 2)) bits >>= random_below(state, 64);
  if (random_below(state, 4) == 0) bits <<= random_below(state, 64);
  return from_bits(type, random_below(state, 2) ? bits : -bits);
}

struct inputs inputs_at(const struct type *type, uint64_t index) {
  static const int integers[] = {0, 1, -1, 2, -2, 3, -3, 24, -150, 1100, INT_MAX, INT_MIN};
  if (index < SPECIAL_COUNT * SPECIAL_COUNT) {
    uint64_t row = index / SPECIAL_COUNT;
    return (struct inputs){special(type, index), special(type, row), special(type, index + 3 * row),
                           integers[row % COUNT_OF(integers)]};
  }
  uint64_t state = index * 0x2545f4914f6cdd1d;
  struct inputs inputs;
  inputs.a = random_value(type, &state);
  inputs.b = random_value(type, &state);
  inputs.c = random_value(type, &state);
  inputs.n = truncl(spread(&state, 2, index % 2 ? 8 : 31));
  if (type->bits == 16) inputs.a = from_bits(type, index * 40503); // each value in turn
  if (type->digits && index % 4 == 0) {
    // A power is hardest when it is only just in range.
    number exponent = uniform(&state, logbl(highest(type)) + type->digits) / log2l(fabsl(inputs.a));
    inputs.b = round_to(type, exponent, rintl);
    inputs.n = round_to(&types[INT], exponent, rintl);
  }
  return inputs;
}
