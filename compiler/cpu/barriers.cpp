#include "compiler/cpu/barriers.h"

#include <llvm/IR/IRBuilder.h>

#include "compiler/calls.h"
#include "compiler/cpu/convergence.h"

using namespace llvm;

namespace {

using BlockSet = SmallPtrSet<BasicBlock *, 16>;

void end_block_with(Instruction &barrier) {
  barrier.getParent()->splitBasicBlock(barrier.getNextNode(), "resume");
}

void add_barrier(BasicBlock &block) {
  IRBuilder<> builder(&block, block.getFirstInsertionPt());
  end_block_with(*builder.CreateCall(block.getModule()->getFunction(BARRIER)));
}

// A valid kernel may part ways where sub-groups meet, and many a kernel returns early. Work-items
// then also wait for each other as they go round a loop that has a barrier. That keeps them in the
// same round, and so in agreement about whatever the analysis calls uniform.
void keep_rounds_together(const Convergence &flow) {
  SmallVector<BasicBlock *> latches;
  for (Loop *loop : flow.loops.getLoopsInPreorder()) {
    if (any_of(loop->blocks(), has_barrier)) latches.push_back(loop->getLoopLatch());
  }
  for (BasicBlock *latch : latches) {
    add_barrier(*latch);
  }
}

// ---- Branches that the group can take once for all its work-items

// What is left is the group's business, or cheap enough to be computed again where it is used.
bool is_work(const Instruction &instruction, const Convergence &flow) {
  if (instruction.isTerminator()) return flow.branch(instruction.getParent()) == Convergence::APART;
  if (is_call_to(instruction, BARRIER) || flow.shape(&instruction).is_uniform()) return false;
  return isa<PHINode>(instruction) || instruction.mayReadOrWriteMemory() ||
         !instruction.getType()->isIntOrPtrTy();
}

bool are_among(ArrayRef<BasicBlock *> blocks, const BlockSet &set) {
  return all_of(blocks, [&](BasicBlock *block) { return set.contains(block); });
}

// The blocks without work of which the same is true as far as the nearest barriers, in the
// direction that `beyond` gives.
BlockSet find_idle(const Convergence &flow,
                   function_ref<SmallVector<BasicBlock *>(BasicBlock *)> beyond) {
  BlockSet idle;
  for (BasicBlock *block : flow.order) {
    auto works = [&](const Instruction &each) { return is_work(each, flow); };
    if (flow.is_full(block) && none_of(*block, works)) idle.insert(block);
  }
  for (bool has_shrunk = true; std::exchange(has_shrunk, false);) {
    for (BasicBlock *block : flow.order) {
      if (!are_among(beyond(block), idle)) has_shrunk |= idle.erase(block);
    }
  }
  return idle;
}

// A decision that has work only before it, or only after it, is fenced off from that. Its region
// then runs just once, and those beside it have fewer branches.
void fence_off_decisions(const Convergence &flow) {
  auto after = [](BasicBlock *block) {
    return has_barrier(block) ? SmallVector<BasicBlock *>()
                              : SmallVector<BasicBlock *>(successors(block));
  };
  auto before = [](BasicBlock *block) {
    SmallVector<BasicBlock *> blocks(predecessors(block));
    erase_if(blocks, has_barrier);
    return blocks;
  };
  BlockSet at_end = find_idle(flow, after);
  BlockSet at_start = find_idle(flow, before);
  SmallVector<BasicBlock *> fences;
  for (BasicBlock *block : flow.order) {
    BasicBlock *only = block->getSinglePredecessor();
    bool ends_work =
        at_end.contains(block) && succ_size(block) > 1 && !are_among(before(block), at_end);
    bool starts_work =
        only && succ_size(only) > 1 && at_start.contains(only) && !at_end.contains(block);
    if (ends_work || starts_work) fences.push_back(block);
  }
  for (BasicBlock *block : fences) {
    add_barrier(*block);
  }
}

} // namespace

bool has_barrier(const BasicBlock *block) {
  return any_of(*block, [](const Instruction &each) { return is_call_to(each, BARRIER); });
}

bool settle_barriers(const Build &build, Function &body) {
  normalise_flow(build, body);
  for (CallInst *barrier : calls_to(*body.getParent(), BARRIER)) {
    if (barrier->getFunction() == &body) end_block_with(*barrier);
  }
  Convergence flow(body, Convergence::WHOLE_GROUP);
  bool may_part = any_of(
      flow.order, [&](BasicBlock *each) { return has_barrier(each) && !flow.is_full(each); });
  if (may_part) {
    keep_rounds_together(flow);
  } else {
    fence_off_decisions(flow);
  }
  return may_part;
}
