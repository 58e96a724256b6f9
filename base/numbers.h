// Small arithmetic.
#pragma once

#include <stddef.h>

// These evaluate an argument twice.
#define MIN(left, right) ((left) < (right) ? (left) : (right))
#define MAX(left, right) ((left) > (right) ? (left) : (right))

static inline size_t round_up(size_t value, size_t power_of_two) {
  return (value + power_of_two - 1) & ~(power_of_two - 1);
}

static inline size_t divide_up(size_t amount, size_t unit) {
  return (amount + unit - 1) / unit;
}

// At least 1, even if `most` is 0.
static inline size_t largest_divisor(size_t number, size_t most) {
  size_t divisor = most ? most : 1;
  while (number % divisor != 0) {
    divisor--;
  }
  return divisor;
}
