// Instruction sets come in levels, each with all of the one below. Code is compiled for a level
// and not for a model, so that a saved program loads on every machine that can run it.
#pragma once

#include "base/os/machine.h"

// The compiler's targets that this processor runs, best first and ending with NULL.
const char *const *isa_targets(void);
