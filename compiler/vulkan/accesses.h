// Leaves only loads, stores and atomic operations on integers, each in one kind of memory.
#pragma once

#include "compiler/vulkan/shader.h"

// For copies, fills, and atomic arithmetic on reals.
void expand_to_loops(const Build &build);

// Comes once the variables have their places.
void resolve_accesses(const Shader &shader);
