// Avoiding valid PTX that NVIDIA's assembler gets wrong, as seen with CUDA 13.0.
#pragma once

#include "compiler/target.h"

// Comes after the optimiser, which makes such loops too.
void give_loops_one_entry(const Build &build);

// LLVM chooses these instructions after the last pass that we can add, so this changes its text.
std::string replace_risky_instructions(llvm::StringRef ptx);
