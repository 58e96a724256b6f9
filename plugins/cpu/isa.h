// Instruction sets come in levels, each with all of the one below. Code is compiled for a level
// and not for a model, so that a saved program loads on every machine that can run it.
#pragma once

// This processor's, counted from 0.
unsigned isa_level(void);

// The compiler's targets that it runs, best first and ending with NULL.
const char *const *isa_targets(void);
