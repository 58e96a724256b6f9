#include "numbers.h"

#include <float.h>
#include <math.h>

_Static_assert(LDBL_MANT_DIG >= 64, "the references need a wide long double");

const struct type types[TYPE_COUNT] = {
    {"char", 8, 0, true},     {"uchar", 8, 0, false},   {"short", 16, 0, true},
    {"ushort", 16, 0, false}, {"int", 32, 0, true},     {"uint", 32, 0, false},
    {"long", 64, 0, true},    {"ulong", 64, 0, false},  {"half", 16, 11, true},
    {"float", 32, 24, true},  {"double", 64, 53, true},
};

const struct type *integer_type(int bits, bool is_signed) {
  return &types[2 * __builtin_ctz((unsigned)bits / 8) + !is_signed];
}

static int bias(const struct type *type) {
  return (1 << (type->bits - type->digits - 1)) - 1;
}

static uint64_t low_bits(int count) {
  return UINT64_MAX >> (64 - count);
}

number highest(const struct type *type) {
  if (!type->digits) return (number)low_bits(type->bits - type->is_signed);
  return ldexpl((number)low_bits(type->digits), bias(type) + 1 - type->digits);
}

number lowest(const struct type *type) {
  if (type->digits) return -highest(type);
  return type->is_signed ? -highest(type) - 1 : 0;
}

number smallest_normal(const struct type *type) {
  return ldexpl(1, 1 - bias(type));
}

number from_bits(const struct type *type, uint64_t bits) {
  bool is_negative = type->is_signed && bits >> (type->bits - 1) & 1;
  if (!type->digits) {
    return is_negative ? (number)(int64_t)(bits | ~low_bits(type->bits))
                       : (number)(bits & low_bits(type->bits));
  }
  int point = type->digits - 1;
  uint64_t digits = bits & low_bits(point);
  int exponent = (int)((bits & low_bits(type->bits - 1)) >> point);
  number magnitude = digits ? NAN : INFINITY;
  if (exponent <= 2 * bias(type)) {
    digits |= (uint64_t)(exponent > 0) << point;
    magnitude = ldexpl((number)digits, exponent + !exponent - bias(type) - point);
  }
  return is_negative ? -magnitude : magnitude;
}

static int exponent_of(const struct type *type, number value) {
  int exponent = ilogbl(value);
  return exponent < 1 - bias(type) ? 1 - bias(type) : exponent;
}

uint64_t bits_of(const struct type *type, number value) {
  if (!type->digits) return value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value;
  int point = type->digits - 1;
  uint64_t sign = (uint64_t)(signbit(value) != 0) << (type->bits - 1);
  if (isnan(value)) return sign | low_bits(type->bits - 1);
  if (isinf(value)) return sign | low_bits(type->bits - type->digits) << point;
  uint64_t digits = (uint64_t)(fabsl(value) / ulp(type, value));
  return sign | (((uint64_t)(exponent_of(type, value) + bias(type) - 1) << point) + digits);
}

number ulp(const struct type *type, number value) {
  return ldexpl(1, exponent_of(type, value) + 1 - type->digits);
}

number round_to(const struct type *type, number value, number (*whole)(number)) {
  if (!type->digits) {
    return isnan(value) ? 0 : fminl(fmaxl(whole(value), lowest(type)), highest(type));
  }
  if (!isfinite(value)) return value;
  number rounded = whole(value / ulp(type, value)) * ulp(type, value);
  if (fabsl(rounded) <= highest(type)) return rounded;
  bool rounds_outward = whole(copysignl(0.75L, value)) != 0;
  return copysignl(rounds_outward ? INFINITY : highest(type), value);
}
