// Getting a region ready for the vectoriser, and deciding whether to go on.
#pragma once

#include "compiler/cpu/convergence.h"

// A copy in normal form, whose own vectors are broken into their elements.
llvm::Function *prepare_candidate(const Build &build, llvm::Function &region);

// `flow` is that of the copy.
bool is_worth_vectorising(llvm::Function &region, const Convergence &flow);
