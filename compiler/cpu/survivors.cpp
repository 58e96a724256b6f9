#include "compiler/cpu/survivors.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/Local.h>

#include "compiler/cpu/convergence.h"

using namespace llvm;

namespace {

using BlockSet = SmallPtrSet<const BasicBlock *, 4>;

enum { MAX_STEPS = 12 }; // in computing a value again

// A phi uses its value at the end of the block that it comes from.
Instruction *place_of(const Use &use) {
  auto *user = cast<Instruction>(use.getUser());
  auto *phi = dyn_cast<PHINode>(user);
  return phi ? phi->getIncomingBlock(use)->getTerminator() : user;
}

BlockSet find_where_live(const Instruction &value, ArrayRef<BasicBlock *> among) {
  BlockSet live;
  SmallVector<const BasicBlock *> work;
  for (const Use &use : value.uses()) {
    work.push_back(place_of(use)->getParent());
  }
  while (!work.empty()) {
    const BasicBlock *block = work.pop_back_val();
    if (block != value.getParent() && live.insert(block).second) {
      append_range(work, predecessors(block));
    }
  }
  live.remove_if([&](const BasicBlock *block) { return !is_contained(among, block); });
  return live;
}

class Recomputer {
 public:
  explicit Recomputer(Function &body) : group(body, Convergence::WHOLE_GROUP) {}

  void try_at_each_use(Instruction &value) {
    SetVector<Instruction *> steps;
    if (is_given(&value) || !find_steps(value, steps, 0)) return;
    DenseMap<Instruction *, Value *> copies; // a phi must take one value from each block
    for (Use &use : make_early_inc_range(value.uses())) {
      Value *&copy = copies[place_of(use)];
      if (!copy) copy = copy_before(*place_of(use), steps);
      use.set(copy);
    }
  }

 private:
  Convergence group;
  SmallPtrSet<const Value *, 32> made;

  bool is_given(const Value *value) const {
    return !isa<Instruction>(value) || (!made.contains(value) && group.shape(value).is_uniform());
  }

  bool find_steps(Instruction &value, SetVector<Instruction *> &steps, unsigned depth) const {
    if (is_given(&value) || steps.contains(&value)) return true;
    bool is_cheap = isa<BinaryOperator, CastInst, GetElementPtrInst, ICmpInst, SelectInst,
                        ExtractElementInst, InsertElementInst, ShuffleVectorInst>(value);
    if (!is_cheap || value.getType()->isFPOrFPVectorTy() || depth == MAX_STEPS) return false;
    if (value.isIntDivRem() && !isa<Constant>(value.getOperand(1))) return false;
    for (Value *operand : value.operands()) {
      auto *step = dyn_cast<Instruction>(operand);
      if (step && !find_steps(*step, steps, depth + 1)) return false;
    }
    steps.insert(&value);
    return steps.size() <= MAX_STEPS;
  }

  Value *copy_before(Instruction &place, const SetVector<Instruction *> &steps) {
    SmallVector<Instruction *> copies;
    for (Instruction *step : steps) {
      Instruction *copy = step->clone();
      for (auto [earlier, its_copy] : zip(steps, copies)) {
        copy->replaceUsesOfWith(earlier, its_copy);
      }
      copy->insertBefore(place.getIterator());
      copies.push_back(copy);
      made.insert(copy);
    }
    return copies.back();
  }
};

// Users come first, so that what they were computed from is no longer needed for their sake.
void recompute_cheap_values(Function &body, ArrayRef<BasicBlock *> after_barriers) {
  Recomputer recomputer(body);
  SmallVector<Instruction *> values;
  for (BasicBlock *block : Convergence(body, Convergence::WHOLE_GROUP).order) {
    append_range(values, make_pointer_range(*block));
  }
  for (Instruction *value : reverse(values)) {
    if (!find_where_live(*value, after_barriers).empty()) recomputer.try_at_each_use(*value);
    if (isInstructionTriviallyDead(value)) value->eraseFromParent();
  }
}

// A vector of truth values is not an array of them.
Type *stored_type(Type *type) {
  return type->isIntOrIntVectorTy(1) ? type->getWithNewBitWidth(8) : type;
}

Value *address_of(const Survivor &survivor, IRBuilder<> &builder, Place shared) {
  Function *function = builder.GetInsertBlock()->getParent();
  Value *start = builder.CreatePtrAdd(function->getArg(survivor.is_shared ? shared : SCRATCH),
                                      builder.getInt64(survivor.offset));
  if (survivor.is_shared) return start;
  Type *type = stored_type(survivor.variable->getAllocatedType());
  return builder.CreateGEP(type, start, function->getArg(ITEM));
}

} // namespace

Value *Survivor::fetch(IRBuilder<> &builder) const {
  Type *type = variable->getAllocatedType();
  LoadInst *load = builder.CreateAlignedLoad(stored_type(type),
                                             address_of(*this, builder, SHARED_BEFORE), Align(1));
  if (!is_shared && shape.kind != Shape::VARYING) hint_stride(*load, shape.stride);
  return builder.CreateTrunc(load, type);
}

void Survivor::keep(IRBuilder<> &builder, Value *value) const {
  builder.CreateAlignedStore(builder.CreateZExt(value, stored_type(value->getType())),
                             address_of(*this, builder, SHARED_AFTER), Align(1));
}

std::vector<Survivor> house_survivors(Function &body, ArrayRef<BasicBlock *> after_barriers,
                                      Layout &layout, uint64_t &shared_bytes) {
  recompute_cheap_values(body, after_barriers);
  Convergence group(body, Convergence::WHOLE_GROUP);
  Convergence vector(body, SUB_GROUP_SIZE);
  std::vector<Survivor> survivors;
  SmallVector<Instruction *> values;
  for (Instruction &value : instructions(body)) {
    BlockSet live = find_where_live(value, after_barriers);
    if (live.empty()) continue;
    bool is_shared = group.shape(&value).is_uniform();
    uint64_t size = body.getDataLayout().getTypeAllocSize(stored_type(value.getType()));
    uint64_t offset = is_shared ? std::exchange(shared_bytes, shared_bytes + size)
                                : layout.reserve(size * MAX_GROUP_SIZE, Align(1));
    survivors.push_back(
        {nullptr, value.getParent(), live, is_shared, offset, vector.shape(&value)});
    values.push_back(&value);
  }
  BasicBlock *start = &body.getEntryBlock();
  BranchInst::Create(start, BasicBlock::Create(body.getContext(), "", &body, start));
  for (auto [survivor, value] : zip(survivors, values)) {
    survivor.variable = DemoteRegToStack(*value);
  }
  return survivors;
}
