// The barriers that a body is split at: its own, and some that are added to it.
#pragma once

#include "compiler/cpu/body.h"

bool has_barrier(const llvm::BasicBlock *block);

// Leaves the body in normal form, with each barrier at the end of a block, from which the only way
// on is to a block of its own. Returns whether work-items may part ways at barriers.
bool settle_barriers(const Build &build, llvm::Function &body);
