// Loads and stores, for a vector of work-items.
#pragma once

#include <llvm/Analysis/TargetTransformInfo.h>

#include "compiler/cpu/lanes.h"

// Whether the lanes' addresses are certain or likely to be near enough for one wide access.
bool is_dense(const llvm::Instruction &access, const Convergence &flow);

void widen_access(llvm::Instruction &access, llvm::Value *mask, Lanes &lanes,
                  const llvm::TargetTransformInfo &machine);
