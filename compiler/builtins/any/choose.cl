// Choosing among bits and elements: bitselect, select and the shuffles.
#include "compiler/builtins/types.h"

#define BITSELECT(n)                                                               \
  OVERLOAD VECTOR(n) bitselect(VECTOR(n) a, VECTOR(n) b, VECTOR(n) c) {            \
    UNSIGNED(n) mask = AS(UNSIGNED(n), c);                                         \
    UNSIGNED(n) bits = (AS(UNSIGNED(n), a) & ~mask) | (AS(UNSIGNED(n), b) & mask); \
    return AS(VECTOR(n), bits);                                                    \
  }
FOR_WIDTHS(BITSELECT)

// Like `?:`, it tests a scalar against zero, and the top bit of a vector's elements.
#define SELECT(n)                                                                          \
  OVERLOAD VECTOR(n) select(VECTOR(n) a, VECTOR(n) b, SIGNED(n) c) { return c ? b : a; }   \
  OVERLOAD VECTOR(n) select(VECTOR(n) a, VECTOR(n) b, UNSIGNED(n) c) { return c ? b : a; }
FOR_WIDTHS(SELECT)

#define SHUFFLE(m, n)                                                                       \
  OVERLOAD VECTOR(n) shuffle(VECTOR(m) x, UNSIGNED(n) mask) {                               \
    VECTOR(n) result = 0;                                                                   \
    _Pragma("unroll") for (int i = 0; i < n; i++) result[i] = x[mask[i] & (m - 1)];         \
    return result;                                                                          \
  }                                                                                         \
  OVERLOAD VECTOR(n) shuffle2(VECTOR(m) x, VECTOR(m) y, UNSIGNED(n) mask) {                 \
    return (mask & (UNSIGNED(n))m) != (UNSIGNED(n))0 ? shuffle(y, mask) : shuffle(x, mask); \
  }
#define SHUFFLES(m) SHUFFLE(m, 2) SHUFFLE(m, 4) SHUFFLE(m, 8) SHUFFLE(m, 16)
SHUFFLES(2)
SHUFFLES(4)
SHUFFLES(8)
SHUFFLES(16)
