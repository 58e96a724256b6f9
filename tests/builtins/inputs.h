// Arguments for the built-ins: first the awkward ones in every combination, then random ones.
#pragma once

#include "numbers.h"

// a, b and c have the type under test, and n is an int.
struct inputs {
  number a, b, c, n;
};

struct inputs inputs_at(const struct type *type, uint64_t index);
