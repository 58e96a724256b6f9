#include "compiler/vulkan/accesses.h"

#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>
#include <llvm/Transforms/Utils/LowerMemIntrinsics.h>

#include "compiler/calls.h"

using namespace llvm;

namespace {

// ---- Transfers

// LLVM's own loops move bytes, and a byte of local memory takes two atomic operations.
bool expand_in_words(MemIntrinsic &transfer) {
  auto *length = dyn_cast<ConstantInt>(transfer.getLength());
  auto *copy = dyn_cast<MemCpyInst>(&transfer);
  auto *fill = dyn_cast<MemSetInst>(&transfer);
  if (!length || length->isZero() || (!copy && !fill)) return false;
  Align alignment = commonAlignment(transfer.getDestAlign().valueOrOne(), length->getZExtValue());
  alignment =
      std::min({alignment, Align(16), copy ? copy->getSourceAlign().valueOrOne() : alignment});
  IRBuilder<> builder(&transfer);
  auto size = unsigned(alignment.value());
  Type *type = FixedVectorType::get(builder.getInt8Ty(), size);
  Value *value = fill ? builder.CreateVectorSplat(size, fill->getValue()) : nullptr;
  auto [inside, index] = SplitBlockAndInsertSimpleForLoop(
      builder.getInt64(length->getZExtValue() / size), transfer.getIterator());
  builder.SetInsertPoint(inside);
  if (copy) {
    type = size < 4 ? type : FixedVectorType::get(builder.getInt32Ty(), size / 4);
    value = builder.CreateAlignedLoad(type, builder.CreateGEP(type, copy->getRawSource(), index),
                                      alignment);
  }
  builder.CreateAlignedStore(value, builder.CreateGEP(type, transfer.getRawDest(), index),
                             alignment);
  return true;
}

void expand_transfer(MemIntrinsic &transfer, const TargetTransformInfo &machine) {
  if (expand_in_words(transfer)) return;
  if (auto *fill = dyn_cast<MemSetInst>(&transfer)) return expandMemSetAsLoop(fill);
  if (auto *copy = dyn_cast<MemCpyInst>(&transfer)) return expandMemCpyAsLoop(copy, machine);
  expandMemMoveAsLoop(cast<MemMoveInst>(&transfer), machine);
}

// ---- Atomic arithmetic on reals

void expand_to_exchanges(AtomicRMWInst &update) {
  IRBuilder<> builder(&update);
  Type *bits = builder.getIntNTy(update.getType()->getScalarSizeInBits());
  BasicBlock *before = update.getParent();
  BasicBlock *loop = before->splitBasicBlock(&update);
  BasicBlock *after = loop->splitBasicBlock(&update);
  loop->getTerminator()->eraseFromParent();
  builder.SetInsertPoint(loop);
  PHINode *guess = builder.CreatePHI(bits, 2);
  Value *old = builder.CreateBitCast(guess, update.getType());
  Value *wanted = buildAtomicRMWValue(update.getOperation(), builder, old, update.getValOperand());
  Value *outcome = builder.CreateAtomicCmpXchg(
      update.getPointerOperand(), guess, builder.CreateBitCast(wanted, bits), update.getAlign(),
      AtomicOrdering::Monotonic, AtomicOrdering::Monotonic);
  guess->addIncoming(ConstantInt::get(bits, 0), before);
  guess->addIncoming(builder.CreateExtractValue(outcome, 0), loop);
  builder.CreateCondBr(builder.CreateExtractValue(outcome, 1), after, loop);
  update.replaceAllUsesWith(old);
  update.eraseFromParent();
}

// ---- Generic pointers

Value *has_tag(IRBuilder<> &builder, Value *pointer, uint32_t tag) {
  Value *high = builder.CreateLShr(builder.CreatePtrToInt(pointer, builder.getInt64Ty()), 32);
  return builder.CreateICmpEQ(builder.CreateTrunc(high, builder.getInt32Ty()),
                              builder.getInt32(tag));
}

Use *pointer_of(Instruction &access) {
  if (isa<StoreInst>(access)) return &access.getOperandUse(1);
  return isa<LoadInst, AtomicRMWInst, AtomicCmpXchgInst>(access) ? &access.getOperandUse(0)
                                                                 : nullptr;
}

void move_to_space(Instruction &access, unsigned space) {
  IRBuilder<> builder(&access);
  Use &pointer = *pointer_of(access);
  pointer.set(builder.CreateAddrSpaceCast(pointer, builder.getPtrTy(space)));
}

// A copy of the access serves pointers that have the tag.
void split_off(Instruction &access, uint32_t tag, unsigned space) {
  IRBuilder<> builder(&access);
  Instruction *tagged;
  Instruction *other;
  SplitBlockAndInsertIfThenElse(has_tag(builder, *pointer_of(access), tag), &access, &tagged,
                                &other);
  Instruction *copy = access.clone();
  copy->insertBefore(tagged->getIterator());
  move_to_space(*copy, space);
  if (!access.getType()->isVoidTy()) {
    builder.SetInsertPoint(&access);
    PHINode *result = builder.CreatePHI(access.getType(), 2);
    access.replaceAllUsesWith(result);
    result->addIncoming(copy, copy->getParent());
    result->addIncoming(&access, other->getParent());
  }
  access.moveBefore(other->getIterator());
}

} // namespace

void expand_to_loops(const Build &build) {
  for (Function &function : *build.program.module) {
    for (MemIntrinsic *transfer : all_of_kind<MemIntrinsic>(function)) {
      expand_transfer(*transfer, build.machine.getTargetTransformInfo(function));
      transfer->eraseFromParent();
    }
    for (AtomicRMWInst *update : all_of_kind<AtomicRMWInst>(function)) {
      if (update->isFloatingPointOperation()) expand_to_exchanges(*update);
    }
  }
}

void resolve_accesses(const Shader &shader) {
  Module &module = *shader.program.module;
  for (auto [name, tag] :
       {std::pair("__anydev_is_local", LOCAL_TAG), {"__anydev_is_private", PRIVATE_TAG}}) {
    replace_calls(module, name, [tag = tag](IRBuilder<> &builder, CallInst &question) {
      return has_tag(builder, question.getArgOperand(0), tag);
    });
  }
  for (Function &function : module) {
    for (Instruction *access : all_of_kind<Instruction>(function)) {
      Use *pointer = pointer_of(*access);
      if (!pointer || pointer->get()->getType()->getPointerAddressSpace() != GENERIC_SPACE)
        continue;
      if (shader.local_bytes || shader.kernel.has_local_params())
        split_off(*access, LOCAL_TAG, LOCAL_SPACE);
      if (shader.private_bytes && !access->isAtomic())
        split_off(*access, PRIVATE_TAG, PRIVATE_SPACE);
      move_to_space(*access, GLOBAL_SPACE);
    }
  }
}
