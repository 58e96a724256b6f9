#include "compiler/cpu/convergence.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

#include "compiler/back_end.h"
#include "compiler/cpu/body.h"

using namespace llvm;

namespace {

void unify_exits(Function &function) {
  BasicBlock *exit = BasicBlock::Create(function.getContext(), "exit", &function);
  for (BasicBlock &block : drop_end(function)) {
    if (succ_empty(&block)) ReplaceInstWithInst(block.getTerminator(), BranchInst::Create(exit));
  }
  ReturnInst::Create(function.getContext(), exit);
}

bool only_computes(const Instruction &instruction) {
  return !instruction.mayReadOrWriteMemory() && !isa<AllocaInst>(instruction);
}

bool is_never_written(const Value *address) {
  const Value *object = getUnderlyingObject(address);
  if (const auto *variable = dyn_cast<GlobalVariable>(object)) return variable->isConstant();
  const auto *parameter = dyn_cast<Argument>(object);
  return parameter && parameter->getArgNo() >= PLACE_COUNT && parameter->onlyReadsMemory() &&
         parameter->getType()->getPointerAddressSpace() != LOCAL_SPACE;
}

} // namespace

void normalise_flow(const Build &build, Function &function) {
  unify_exits(function);
  run_passes(build, function, "lower-switch,unreachableblockelim,fix-irreducible,loop-simplify");
  DominatorTree tree(function);
  LoopInfo loops(tree);
  for (Loop *loop : loops.getLoopsInPreorder()) {
    SmallVector<BasicBlock *> latches;
    loop->getLoopLatches(latches);
    SplitBlockPredecessors(loop->getHeader(), latches, ".round", &tree, &loops);
  }
  for (Loop *loop : loops) {
    formLCSSARecursively(*loop, tree, &loops, nullptr);
  }
}

Convergence::Convergence(Function &function, unsigned lanes)
    : width(lanes), loops(DominatorTree(function)) {
  auto all = to_vector(ReversePostOrderTraversal<Function *>(&function));
  auto *exit = find_if(all, [](BasicBlock *block) { return succ_empty(block); });
  if (exit != all.end()) std::rotate(exit, exit + 1, all.end()); // to after any endless loop
  put_in_order(all, nullptr);
  for (BasicBlock *block : order) {
    blocks[block].waiting.resize(unsigned(order.size()));
    blocks[block].can_restart = can_restart(*block);
  }
  for (Argument &parameter : function.args()) {
    if (width != WHOLE_GROUP && counts_items(parameter)) shapes[&parameter] = {Shape::CERTAIN, 1};
    if (width == WHOLE_GROUP && differs_in_group(parameter)) shapes[&parameter] = VARYING;
  }
  while (std::exchange(has_changed, false)) {
    for (BasicBlock *block : order) {
      visit(*block);
    }
  }
}

// A loop's blocks stay together, which leaves the one that goes round as the last.
void Convergence::put_in_order(ArrayRef<BasicBlock *> all, const Loop *loop) {
  for (size_t i = 0; i < all.size(); i++) {
    BasicBlock *block = all[i];
    if (blocks.contains(block) || (loop && !loop->contains(block))) continue;
    if (loops.getLoopFor(block) != loop) {
      put_in_order(all.drop_front(i), loops.getLoopFor(block));
      continue;
    }
    blocks[block].position = unsigned(order.size());
    order.push_back(block);
  }
}

// After a loop, starting again would waste too much.
bool Convergence::can_restart(const BasicBlock &block) const {
  return !loops.getLoopFor(&block) &&
         none_of(block, [](const Instruction &each) { return each.mayWriteToMemory(); }) &&
         all_of(predecessors(&block),
                [&](const BasicBlock *before) { return blocks.at(before).can_restart; });
}

Shape Convergence::shape(const Value *value) const {
  return shapes.lookup(value);
}

Convergence::Branch Convergence::branch(const BasicBlock *block) const {
  const auto *jump = dyn_cast<BranchInst>(block->getTerminator());
  if (!jump || jump->isUnconditional()) return TOGETHER;
  Shape condition = shape(jump->getCondition());
  if (condition.is_uniform()) return TOGETHER;
  bool is_likely = condition.kind == Shape::LIKELY && condition.stride == 0;
  return is_likely && is_full(block) && blocks.at(block).can_restart ? GUARD : APART;
}

bool Convergence::is_full(const BasicBlock *block) const {
  return blocks.at(block).waiting.none();
}

bool Convergence::may_be_empty(const BasicBlock *block) const {
  return blocks.at(block).may_be_empty && !is_full(block);
}

bool Convergence::is_awaited(const BasicBlock *target, const BasicBlock *block) const {
  return blocks.at(block).waiting.test(blocks.at(target).position);
}

BasicBlock *Convergence::next(const BasicBlock *block, ArrayRef<BasicBlock *> targets) const {
  auto first = unsigned(blocks.at(block).waiting.find_first());
  for (const BasicBlock *target : targets) {
    first = std::min(first, blocks.at(target).position);
  }
  return order[first];
}

// The value that comes round a loop has no shape at first.
Shape Convergence::phi_shape(const PHINode &phi) const {
  if (blocks.at(phi.getParent()).is_meeting) return VARYING;
  std::optional<Shape> merged;
  for (const Value *value : phi.incoming_values()) {
    if (isa<Instruction>(value) && !shapes.contains(value)) continue;
    merged = merge(merged.value_or(shape(value)), shape(value));
  }
  return merged.value_or(VARYING);
}

// A vector loads once for all its lanes. A group's work-items run one after another, and may write
// in between.
Shape Convergence::load_shape(const LoadInst &load) const {
  const Value *address = load.getPointerOperand();
  if (load.isAtomic() || !shape(address).is_uniform()) return hinted_shape(load);
  return width != WHOLE_GROUP || is_never_written(address) ? Shape{} : VARYING;
}

Shape Convergence::find_shape(const Instruction &instruction) const {
  if (const auto *phi = dyn_cast<PHINode>(&instruction)) return phi_shape(*phi);
  if (const auto *load = dyn_cast<LoadInst>(&instruction)) return load_shape(*load);
  if (!only_computes(instruction)) return VARYING;
  auto operands = map_to_vector(instruction.operands(), [&](Value *each) { return shape(each); });
  return derive_shape(instruction, operands, width);
}

void Convergence::visit(BasicBlock &block) {
  for (const Instruction &instruction : drop_end(block)) {
    Shape found = find_shape(instruction);
    auto [known, is_new] = shapes.try_emplace(&instruction, found);
    has_changed |= is_new || known->second.kind != found.kind;
    known->second = found;
  }
  SmallVector<BasicBlock *, 2> targets(successors(&block));
  if (branch(&block) == APART) {
    leave(&block, targets);
  } else {
    for (BasicBlock *target : targets) {
      leave(&block, target);
    }
  }
  if (may_be_empty(&block)) leave(&block, {});
}

void Convergence::leave(const BasicBlock *block, ArrayRef<BasicBlock *> targets) {
  BitVector waiting = blocks[block].waiting;
  for (const BasicBlock *target : targets) {
    if (is_awaited(target, block)) note(blocks[target].is_meeting);
    if (targets.size() > 1) note(blocks[target].may_be_empty);
    waiting.set(blocks[target].position);
  }
  Facts &following = blocks[next(block, targets)];
  if (blocks[block].waiting.test(following.position)) note(following.may_be_empty);
  waiting.reset(following.position);
  has_changed |= waiting.test(following.waiting);
  following.waiting |= waiting;
}

void Convergence::note(bool &fact) {
  has_changed |= !std::exchange(fact, true);
}
