// The values of a region, for a vector of work-items.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include "compiler/cpu/convergence.h"

// What stands for a value of the region. Its shape says which parts it has.
struct Parts {
  llvm::Value *first = nullptr; // the first lane, unless it is varying
  llvm::Value *holds = nullptr; // whether the other lanes follow from that, if that is only likely
  llvm::Value *all = nullptr;   // a vector, unless they certainly do
};

// Writes with a builder in the vector's function. A mask says which lanes are active. It is null if
// all are, and is never empty.
class Lanes {
 public:
  Lanes(const Convergence &analysis, llvm::IRBuilder<> &writer) : flow(analysis), builder(writer) {}

  const Convergence &flow;
  llvm::IRBuilder<> &builder;
  llvm::DenseMap<const llvm::Value *, Parts> parts;
  bool may_give_up = false; // nothing has been written yet, and starting again costs little

  llvm::VectorType *vector_of(llvm::Type *type) const;
  llvm::Value *first(llvm::Value *value) const;
  llvm::Value *holds(llvm::Value *value) const;
  llvm::Value *all(llvm::Value *value);

  // The lanes that start at `start` and go up by `stride`.
  llvm::Value *progression(llvm::Value *start, int64_t stride);

  // For an instruction that is neither a phi, a branch, a load nor a store.
  void compute(llvm::Instruction &instruction, llvm::Value *mask);

  // Each runs an instruction for one lane after another, and returns the results, if any. The
  // second has no branch, and is for a load or store, which an inactive lane makes in a spare
  // variable.
  llvm::Value *repeat_in_loop(llvm::Instruction &instruction, llvm::Value *mask);
  llvm::Value *repeat_for_all(llvm::Instruction &access, llvm::Value *mask);

  // Has the function return false unless the condition holds.
  void give_up_unless(llvm::Value *condition);

  // Runs it once, on the first lane's operands.
  llvm::Instruction *run_once(llvm::Instruction &instruction);

 private:
  using Copies = llvm::DenseMap<llvm::Value *, llvm::Value *>;

  llvm::Instruction *copy(llvm::Instruction &instruction,
                          llvm::function_ref<llvm::Value *(llvm::Value *)> replace);
  llvm::Value *advance(llvm::Value *start, int64_t stride, llvm::Value *lanes);
  llvm::Value *last(llvm::Value *value);
  llvm::Value *in_lane(llvm::Value *value, llvm::Value *lane, Copies &known);
  llvm::Value *does_not_wrap(llvm::Instruction &instruction);
  llvm::Value *check(llvm::Instruction &instruction);
  llvm::Value *widen_call(llvm::CallInst &call);
  llvm::Value *widen(llvm::Instruction &instruction, llvm::Value *mask);
};

// Whether an instruction has a form for vectors.
bool can_widen(const llvm::Instruction &instruction);
