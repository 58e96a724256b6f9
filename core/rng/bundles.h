// The device's programs for the target ptx, which has doubles and runs the widest groups. They take
// no compiler at run time. A CPU has host functions, and drivers take the source.
#pragma once

#include <stddef.h>

#include "core/rng/formulas.h"

// Written by the build, and all zero if that made none.
extern const struct rng_bundle {
  const char *data;
  const size_t *size;
} rng_bundles[ENGINE_COUNT][OUTPUT_COUNT];
