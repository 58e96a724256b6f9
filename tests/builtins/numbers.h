// OpenCL C's scalar types, on the host.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// It holds every value of every type, with 11 bits to spare for a double.
typedef long double number;

struct type {
  const char *name;
  int bits;
  int digits; // 0 for an integer
  bool is_signed;
};

enum { CHAR, UCHAR, SHORT, USHORT, INT, UINT, LONG, ULONG, HALF, FLOAT, DOUBLE, TYPE_COUNT };
extern const struct type types[TYPE_COUNT];

const struct type *integer_type(int bits, bool is_signed);
number lowest(const struct type *type);
number highest(const struct type *type);
number smallest_normal(const struct type *type);

// Only the type's own bits count. A value for bits_of must be one that the type has.
number from_bits(const struct type *type, uint64_t bits);
uint64_t bits_of(const struct type *type, number value);

// The gap between floating numbers of that magnitude.
number ulp(const struct type *type, number value);

// `whole` is rintl, truncl, ceill or floorl. An integer type saturates.
number round_to(const struct type *type, number value, number (*whole)(number));
