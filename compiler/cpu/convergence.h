// Where work-items that run in step part ways, where they meet again, and what they agree on.
//
// The blocks are put in an order in which every branch but a loop's goes forward. Work-items that
// part wait at their next blocks, and the first block at which any wait runs next, for all who wait
// there. The analysis finds, for each block, the later ones at which some may be waiting meanwhile.
// This is the partial linearisation of Moll and Hack (PLDI 2018).
#pragma once

#include <llvm/ADT/BitVector.h>
#include <llvm/Analysis/LoopInfo.h>

#include "compiler/cpu/shapes.h"
#include "compiler/target.h"

// Gives a function the form that the analysis needs: two-way branches, one exit, loops that have a
// block of their own for going round, and a phi for each value that leaves a loop.
void normalise_flow(const Build &build, llvm::Function &function);

class Convergence {
 public:
  // How the work-items leave a block. At a guard they most likely agree, and nothing has been
  // written yet, so if they do not, they can start again one at a time.
  enum Branch { TOGETHER, GUARD, APART };

  // The function has a body's parameters. The work-items are a vector of this width, or a group.
  enum : unsigned { WHOLE_GROUP = 0 };
  Convergence(llvm::Function &function, unsigned lanes);

  const unsigned width;
  llvm::LoopInfo loops;
  std::vector<llvm::BasicBlock *> order;

  Shape shape(const llvm::Value *value) const;
  Branch branch(const llvm::BasicBlock *block) const;

  // Whether all work-items run the block, whenever any does.
  bool is_full(const llvm::BasicBlock *block) const;

  // Whether its turn may come with nobody waiting for it.
  bool may_be_empty(const llvm::BasicBlock *block) const;

  // Whether others may already be waiting at `target` while `block` runs.
  bool is_awaited(const llvm::BasicBlock *target, const llvm::BasicBlock *block) const;

  // The block whose turn it is, once work-items have left this one for these.
  llvm::BasicBlock *next(const llvm::BasicBlock *block,
                         llvm::ArrayRef<llvm::BasicBlock *> targets) const;

 private:
  struct Facts {
    unsigned position;
    llvm::BitVector waiting; // by position
    bool may_be_empty = false;
    bool is_meeting = false;  // work-items may come to it at different times
    bool can_restart = false; // at its end
  };

  llvm::DenseMap<const llvm::BasicBlock *, Facts> blocks;
  llvm::DenseMap<const llvm::Value *, Shape> shapes;
  bool has_changed = true;

  void put_in_order(llvm::ArrayRef<llvm::BasicBlock *> all, const llvm::Loop *loop);
  bool can_restart(const llvm::BasicBlock &block) const;
  Shape phi_shape(const llvm::PHINode &phi) const;
  Shape load_shape(const llvm::LoadInst &load) const;
  Shape find_shape(const llvm::Instruction &instruction) const;
  void visit(llvm::BasicBlock &block);
  void leave(const llvm::BasicBlock *block, llvm::ArrayRef<llvm::BasicBlock *> targets);
  void note(bool &fact);
};
