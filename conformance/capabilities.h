// All the cases of the suite, grouped by what they check.
#pragma once

#include "conformance/suite.h"

struct capability {
  const char *name;
  const struct behaviour *behaviours; // ends with a NULL name
};

extern const struct capability capabilities[]; // likewise

// The cases of all capabilities in turn, and then NULL. If the first fails, so would all the
// others.
const struct behaviour *behaviour_get(size_t index);
