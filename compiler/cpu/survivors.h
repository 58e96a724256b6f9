// The values that are still needed after a barrier. One that is cheap is computed again, one that
// the group agrees on is kept once, and any other is kept for each work-item.
#pragma once

#include "compiler/cpu/memory.h"
#include "compiler/cpu/shapes.h"

struct Survivor {
  llvm::AllocaInst *variable;                                // through which the body now passes it
  llvm::BasicBlock *birthplace;                              // where it is set
  llvm::SmallPtrSet<const llvm::BasicBlock *, 4> is_live_at; // of the blocks after barriers
  bool is_shared;
  uint64_t offset; // in SHARED_BEFORE and SHARED_AFTER, or of its array in SCRATCH
  Shape shape;

  // For a builder in a function with the body's parameters.
  llvm::Value *fetch(llvm::IRBuilder<> &builder) const;
  void keep(llvm::IRBuilder<> &builder, llvm::Value *value) const;
};

// The variables are in a new entry block, which holds nothing else.
std::vector<Survivor> house_survivors(llvm::Function &body,
                                      llvm::ArrayRef<llvm::BasicBlock *> after_barriers,
                                      Layout &layout, uint64_t &shared_bytes);
