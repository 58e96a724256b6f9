#include "compiler/cuda/early_start.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include "compiler/calls.h"

extern "C" {
#include "formats/cuda_code.h"
}

using namespace llvm;

namespace {

// Such a buffer is read as if it never changed, and NVIDIA's assembler may move that anywhere.
bool is_unchanging(const Argument &argument) {
  return argument.hasNoAliasAttr() && !argument.hasByValAttr();
}

bool is_private(const Value *pointer) {
  const Value *object = getUnderlyingObject(pointer);
  const auto *argument = dyn_cast<Argument>(object);
  return isa<AllocaInst>(object) || (argument && argument->hasByValAttr());
}

// A kernel that ended without waiting would let the next one overtake the one before.
bool must_wait(const Instruction &instruction) {
  if (isa<ReturnInst>(instruction)) return true;
  if (const Value *pointer = getLoadStorePointerOperand(&instruction)) return !is_private(pointer);
  if (const auto *copy = dyn_cast<MemTransferInst>(&instruction))
    return !is_private(copy->getSource()) || !is_private(copy->getDest());
  return instruction.mayReadOrWriteMemory() && !isAssumeLikeIntrinsic(&instruction) &&
         !is_call_to_family(instruction, "llvm.prefetch");
}

// The last place that comes once, and before all that must wait.
Instruction *find_place_to_wait(Function &entry) {
  DominatorTree tree(entry);
  Instruction *place = nullptr;
  for (Instruction &instruction : instructions(entry)) {
    if (!must_wait(instruction) || !tree.isReachableFromEntry(instruction.getParent())) continue;
    place = place ? tree.findNearestCommonDominator(place, &instruction) : &instruction;
  }
  LoopInfo loops(tree);
  while (place && loops.getLoopFor(place->getParent())) {
    place = tree.getNode(place->getParent())->getIDom()->getBlock()->getTerminator();
  }
  return place;
}

} // namespace

void mark_early_starts(Module &module) {
  for (Function &function : module) {
    if (function.getCallingConv() != CallingConv::PTX_Kernel ||
        any_of(function.args(), is_unchanging))
      continue;
    Instruction *place = find_place_to_wait(function);
    if (!place) continue;
    // Only then may the next kernel start. A whole chain that waited on the card would slow it.
    constexpr char line[] =
        CUDA_EARLY_START_MARK "griddepcontrol.wait; griddepcontrol.launch_dependents;";
    IRBuilder<> builder(place);
    auto *type = FunctionType::get(builder.getVoidTy(), false);
    builder.CreateCall(InlineAsm::get(type, line, "~{memory}", /*hasSideEffects=*/true));
  }
}
