#include "compiler/cpu/atomics.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

#include "compiler/cpu/memory.h"

using namespace llvm;

namespace {

Value *address_of(Instruction &atomic) {
  return atomic.getOperand(isa<StoreInst>(atomic) ? 1 : 0);
}

uint64_t size_of(Instruction &atomic) {
  Value *value =
      isa<LoadInst>(atomic) ? &atomic : atomic.getOperand(isa<StoreInst>(atomic) ? 0 : 1);
  return atomic.getDataLayout().getTypeStoreSize(value->getType());
}

void make_ordinary(Instruction &atomic) {
  if (auto *update = dyn_cast<AtomicRMWInst>(&atomic)) {
    lowerAtomicRMWInst(update);
  } else if (auto *exchange = dyn_cast<AtomicCmpXchgInst>(&atomic)) {
    lowerAtomicCmpXchgInst(exchange);
  } else if (auto *load = dyn_cast<LoadInst>(&atomic)) {
    load->setAtomic(AtomicOrdering::NotAtomic);
  } else {
    cast<StoreInst>(atomic).setAtomic(AtomicOrdering::NotAtomic);
  }
}

GlobalVariable *lock_of(Module &module) {
  constexpr char name[] = "misaligned.lock";
  IntegerType *type = Type::getInt32Ty(module.getContext());
  return module.getOrInsertGlobal(name, type, [&] {
    return new GlobalVariable(module, type, false, GlobalValue::InternalLinkage,
                              ConstantInt::get(type, 0), name);
  });
}

// Makes the block that ends in `end` spin until it has the lock. `end` is then in a new block.
void take_lock(Instruction *end, GlobalVariable *lock) {
  BasicBlock *spin = end->getParent();
  BasicBlock *locked = spin->splitBasicBlock(end);
  spin->getTerminator()->eraseFromParent();
  IRBuilder<> builder(spin);
  Value *was_held = builder.CreateAtomicRMW(AtomicRMWInst::Xchg, lock, builder.getInt32(1),
                                            Align(4), AtomicOrdering::SequentiallyConsistent);
  builder.CreateCondBr(builder.CreateIsNotNull(was_held), spin, locked);
}

// A misaligned atomic instruction faults on arm64, and on x86-64 the kernel may trap one that
// crosses a cache line. So at such an address the operation is an ordinary one, under a lock.
void allow_any_address(Instruction &atomic) {
  IRBuilder<> builder(&atomic);
  Value *number = builder.CreatePtrToInt(address_of(atomic), builder.getInt64Ty());
  Instruction *misaligned = nullptr;
  Instruction *aligned = nullptr;
  SplitBlockAndInsertIfThenElse(
      builder.CreateIsNotNull(builder.CreateAnd(number, size_of(atomic) - 1)), &atomic, &misaligned,
      &aligned, MDBuilder(atomic.getContext()).createUnlikelyBranchWeights());
  GlobalVariable *lock = lock_of(*atomic.getModule());
  take_lock(misaligned, lock);
  Instruction *twin = atomic.clone();
  twin->insertBefore(misaligned->getIterator());
  if (!atomic.use_empty()) {
    PHINode *result = PHINode::Create(atomic.getType(), 2, "", atomic.getIterator());
    atomic.replaceAllUsesWith(result);
    result->addIncoming(twin, misaligned->getParent());
    result->addIncoming(&atomic, aligned->getParent());
  }
  atomic.moveBefore(aligned->getIterator());
  make_ordinary(*twin);
  for (Instruction &access : *misaligned->getParent()) {
    if (isa<LoadInst, StoreInst>(access)) setLoadStoreAlignment(&access, Align(1));
  }
  builder.SetInsertPoint(misaligned);
  builder.CreateAlignedStore(builder.getInt32(0), lock, Align(4))
      ->setAtomic(AtomicOrdering::SequentiallyConsistent);
}

} // namespace

void lower_atomics(Module &module) {
  SmallVector<Instruction *> atomics;
  for (Function &function : module) {
    for (Instruction &instruction : instructions(function)) {
      if (instruction.isAtomic() && !isa<FenceInst>(instruction)) atomics.push_back(&instruction);
    }
  }
  for (Instruction *atomic : atomics) {
    (points_to_local(address_of(*atomic)) ? make_ordinary : allow_any_address)(*atomic);
  }
}
