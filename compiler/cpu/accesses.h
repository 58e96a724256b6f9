// Loads and stores, for a vector of work-items.
#pragma once

#include <llvm/Analysis/TargetTransformInfo.h>

#include "compiler/cpu/lanes.h"

// How many elements lie from one lane's address to the next, if they are certain or likely to be
// near enough for one wide access.
std::optional<int64_t> dense_step(const llvm::Instruction &access, const Convergence &flow);

void widen_access(llvm::Instruction &access, llvm::Value *mask, Lanes &lanes,
                  const llvm::TargetTransformInfo &machine);
