// Rewrites the operations that SPIR-V lacks, or that Vulkan defines too loosely. They must be on
// scalars.
#pragma once

#include "compiler/vulkan/shader.h"

// Leaves calls of builtins/vulkan/arithmetic.cl, and no arithmetic in half.
void make_reals_exact(const Build &build);

// Leaves only those of LLVM's intrinsic functions that are one instruction.
void expand_intrinsics(llvm::Module &module);
