// What the targets' reductions and scans share.
#pragma once

#include "compiler/builtins/primitives.h"
#include "compiler/builtins/types.h"

// Each calls X(type, lowest, highest). A work-group's functions take only the wide types.
#define FOR_NARROW_RANGES(X)   \
  X(char, CHAR_MIN, CHAR_MAX)  \
  X(uchar, 0, UCHAR_MAX)       \
  X(short, SHRT_MIN, SHRT_MAX) \
  X(ushort, 0, USHRT_MAX)
#define FOR_WIDE_RANGES(X)      \
  X(int, INT_MIN, INT_MAX)      \
  X(uint, 0, UINT_MAX)          \
  X(long, LONG_MIN, LONG_MAX)   \
  X(ulong, 0, ULONG_MAX)        \
  X(half, -INFINITY, INFINITY)  \
  X(float, -INFINITY, INFINITY) \
  X(double, -INFINITY, INFINITY)

// Calls X(type, operation, identity).
#define FOR_OPERATIONS(X, T, lowest, highest) X(T, add, 0) X(T, min, highest) X(T, max, lowest)

// An integer wraps, since a partial sum may overflow where the whole does not.
#define DEFINE_ADD(T, lowest, highest)                                   \
  HELPER T add(T a, T b) {                                               \
    return FACT(PICK_IS_FLOATING, T) ? a + b : (T)((ulong)a + (ulong)b); \
  }
FOR_NARROW_RANGES(DEFINE_ADD)
FOR_WIDE_RANGES(DEFINE_ADD)

// The body of a function that moves a `value` of any type with a shuffle of 32 bits.
#define RETURN_SHUFFLED(T, shuffle, value, lane)                                \
  union {                                                                       \
    uint words[2];                                                              \
    T whole;                                                                    \
  } parts = {{0, 0}};                                                           \
  parts.whole = value;                                                          \
  parts.words[0] = shuffle(parts.words[0], lane);                               \
  if (sizeof(T) > sizeof(uint)) parts.words[1] = shuffle(parts.words[1], lane); \
  return parts.whole
