#include "compiler/cpu/interleave.h"

#include <llvm/Analysis/Utils/Local.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace {

// A work-item that runs alone has a cache line for each element.
enum { MAX_ELEMENTS = 128 };

struct Accesses {
  uint64_t element = 0;
  uint64_t offset_bits = 0; // of every number that goes into an offset or a length
};

bool note_offsets(const GetElementPtrInst &step, Accesses &accesses) {
  SmallMapVector<Value *, APInt, 4> scales;
  APInt constant(64, 0);
  if (!step.collectOffset(step.getDataLayout(), 64, scales, constant)) return false;
  accesses.offset_bits |= constant.getZExtValue();
  for (const auto &[index, scale] : scales) {
    accesses.offset_bits |= scale.getZExtValue();
  }
  return true;
}

bool note_use(const Use &use, Accesses &accesses) {
  auto *user = cast<Instruction>(use.getUser());
  if (const auto *step = dyn_cast<GetElementPtrInst>(user)) {
    return note_offsets(*step, accesses) &&
           all_of(step->uses(), [&](const Use &next) { return note_use(next, accesses); });
  }
  if (const auto *fill = dyn_cast<MemSetInst>(user)) {
    const auto *length = dyn_cast<ConstantInt>(fill->getLength());
    if (length) accesses.offset_bits |= length->getZExtValue();
    return length && !length->isZero();
  }
  bool is_address = isa<LoadInst>(user) || (isa<StoreInst>(user) && use.getOperandNo() == 1);
  if (!is_address || getLoadStoreType(user)->isVectorTy()) return false;
  uint64_t size = user->getDataLayout().getTypeStoreSize(getLoadStoreType(user));
  if (!accesses.element) accesses.element = size;
  return size == accesses.element;
}

void fill_elements(MemSetInst &fill, Value *start, uint64_t element, uint64_t count) {
  IRBuilder<> builder(&fill);
  Type *type = builder.getIntNTy(unsigned(element * 8));
  Value *ones = ConstantInt::get(type, APInt::getSplat(type->getIntegerBitWidth(), APInt(8, 1)));
  Value *value = builder.CreateMul(builder.CreateZExt(fill.getValue(), type), ones);
  Value *length = builder.getInt64(cast<ConstantInt>(fill.getLength())->getZExtValue() / element);
  auto [inside, index] = SplitBlockAndInsertSimpleForLoop(length, fill.getIterator());
  builder.SetInsertPoint(inside);
  Value *offset = builder.CreateMul(index, builder.getInt64(element * count));
  builder.CreateStore(value, builder.CreatePtrAdd(start, offset));
  fill.eraseFromParent();
}

void move_uses(Value &pointer, Value *moved, uint64_t element, uint64_t count) {
  for (Use &use : make_early_inc_range(pointer.uses())) {
    if (auto *fill = dyn_cast<MemSetInst>(use.getUser())) {
      fill_elements(*fill, moved, element, count);
    } else if (auto *step = dyn_cast<GetElementPtrInst>(use.getUser())) {
      IRBuilder<> builder(step);
      Value *offset = emitGEPOffset(&builder, step->getDataLayout(), step, /*NoAssumptions=*/true);
      offset = builder.CreateMul(offset, builder.getInt64(count));
      move_uses(*step, builder.CreatePtrAdd(moved, offset), element, count);
      step->eraseFromParent();
    } else {
      use.set(moved);
      setLoadStoreAlignment(use.getUser(), Align(element));
    }
  }
}

} // namespace

uint64_t interleavable_element(AllocaInst &array) {
  Accesses accesses;
  if (!all_of(array.uses(), [&](const Use &use) { return note_use(use, accesses); })) return 0;
  uint64_t element = accesses.element;
  std::optional<TypeSize> size = array.getAllocationSize(array.getDataLayout());
  bool fits = size && is_contained({1U, 2U, 4U, 8U}, element) && *size <= element * MAX_ELEMENTS;
  return fits && accesses.offset_bits % element == 0 ? element : 0;
}

void interleave(AllocaInst &array, Value *start, uint64_t count) {
  move_uses(array, start, interleavable_element(array), count);
}
