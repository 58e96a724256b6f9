#include "compiler/cpu/accesses.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/MDBuilder.h>

using namespace llvm;

namespace {

enum { MAX_GAP = 4 }; // in elements; to load those between is cheaper than to load singly

// An address that every lane uses is not poison, so nothing overflowed on the way to it that
// promised not to. That can spare checking its shape.
class Promises {
 public:
  explicit Promises(const Convergence &analysis) : flow(analysis) {}

  bool ensure_shape(const Value *value) {
    Shape shape = flow.shape(value);
    if (shape.kind == Shape::CERTAIN || !assumed.insert({value, SHAPE}).second) return true;
    const auto &step = *cast<Instruction>(value);
    if (isa<LoadInst, FreezeInst, SelectInst>(step)) return false;
    if (shape.check == Shape::NO_WRAP) {
      const Value *narrow = step.getOperand(0);
      bool is_signed_too = isa<SExtInst>(step) || step.hasNonNeg();
      if (!Promises(*this).rule_out_wrap(narrow, is_signed_too)) return false;
    } else if (shape.check != Shape::NOTHING) {
      return false;
    }
    return all_of(step.operands(), [&](const Value *operand) { return ensure_shape(operand); });
  }

 private:
  enum Claim { SHAPE, NO_SIGNED_WRAP, NO_UNSIGNED_WRAP };
  const Convergence &flow;
  DenseSet<std::pair<const Value *, int>> assumed; // so that a loop can bear itself out

  bool rule_out_wrap(const Value *value, bool is_signed) {
    if (flow.shape(value).stride == 0 || isa<Argument>(value)) return true;
    if (!assumed.insert({value, is_signed ? NO_SIGNED_WRAP : NO_UNSIGNED_WRAP}).second) return true;
    const auto &step = *cast<Instruction>(value);
    bool keeps = isa<PHINode>(step) || (is_signed && isa<SExtInst>(step));
    if (isa<OverflowingBinaryOperator, TruncInst>(step)) {
      keeps = is_signed ? step.hasNoSignedWrap() : step.hasNoUnsignedWrap();
    }
    return keeps && all_of(step.operands(),
                           [&](const Value *operand) { return rule_out_wrap(operand, is_signed); });
  }
};

class Access {
 public:
  Access(Instruction &given, Value *active, Lanes &values, const TargetTransformInfo &target)
      : access(given),
        mask(active),
        lanes(values),
        builder(values.builder),
        machine(target),
        address(getLoadStorePointerOperand(&given)),
        type(values.vector_of(getLoadStoreType(&given))),
        stored(isa<StoreInst>(given) ? given.getOperand(0) : nullptr) {}

  Value *widen() {
    if (access.isAtomic()) return lanes.repeat_in_loop(access, mask);
    std::optional<int64_t> found = dense_step(access, lanes.flow);
    if (!found) return scattered();
    int64_t step = *found;
    bool is_masked = mask && step == 1 && has_masked_form();
    bool is_sure = !is_masked && Promises(lanes.flow).ensure_shape(address);
    Value *holds = is_sure ? builder.getTrue() : lanes.holds(address);
    if (holds != builder.getTrue() && lanes.may_give_up) {
      lanes.give_up_unless(std::exchange(holds, builder.getTrue()));
    }
    auto singly = [&] { return lanes.repeat_in_loop(access, mask); };
    if (is_masked)
      return choose(
          holds, [&] { return masked(); }, singly);
    if (!mask)
      return choose(
          holds, [&] { return dense(step); }, singly);
    return choose(
        builder.CreateAnd(builder.CreateAndReduce(mask), holds), [&] { return dense(step); },
        [&] { return scattered(); });
  }

 private:
  Instruction &access;
  Value *mask;
  Lanes &lanes;
  IRBuilder<> &builder;
  const TargetTransformInfo &machine;
  Value *address;
  VectorType *type;
  Value *stored; // null for a load

  bool has_masked_form() const {
    return stored ? machine.isLegalMaskedStore(type, Align(1), 0)
                  : machine.isLegalMaskedLoad(type, Align(1), 0);
  }

  // Some processors take ten times as long over a masked store.
  Value *masked() {
    Value *start = lanes.first(address);
    if (!stored) return builder.CreateMaskedLoad(type, start, Align(1), mask);
    return choose(
        builder.CreateAndReduce(mask), [&] { return dense(1); },
        [&] { return builder.CreateMaskedStore(lanes.all(stored), start, Align(1), mask); });
  }

  Value *dense(int64_t step) {
    unsigned width = lanes.flow.width;
    if (step == 0) return builder.CreateVectorSplat(width, lanes.run_once(access));
    Type *element = type->getElementType();
    Value *start = lanes.first(address);
    if (step < 0) start = builder.CreateConstGEP1_64(element, start, 1 - uint64_t(width));
    auto in_order = [&](Value *all) { return step < 0 ? builder.CreateVectorReverse(all) : all; };
    if (stored) return builder.CreateAlignedStore(in_order(lanes.all(stored)), start, Align(1));
    if (step <= 1) return in_order(builder.CreateAlignedLoad(type, start, Align(1)));
    return every_few(start, unsigned(step));
  }

  // The second half is loaded from a little earlier, so that it ends with the last lane.
  Value *every_few(Value *start, unsigned step) {
    unsigned width = lanes.flow.width;
    unsigned half = width / 2 * step;
    Type *element = type->getElementType();
    auto load = [&](unsigned offset) {
      return builder.CreateAlignedLoad(FixedVectorType::get(element, half),
                                       builder.CreateConstGEP1_64(element, start, offset),
                                       Align(1));
    };
    SmallVector<int, 16> picks = createStrideMask(0, step, width);
    for (int &pick : drop_begin(picks, width / 2)) {
      pick += int(step) - 1;
    }
    Value *low = load(0);
    return builder.CreateShuffleVector(low, load(half - step + 1), picks);
  }

  Value *scattered() {
    bool is_spaced = !mask && lanes.flow.shape(address).kind == Shape::CERTAIN;
    if (is_spaced) return lanes.repeat_for_all(access, mask);
    if (stored && machine.isLegalMaskedScatter(type, Align(1))) {
      return builder.CreateMaskedScatter(lanes.all(stored), lanes.all(address), Align(1), mask);
    }
    if (!stored && machine.isLegalMaskedGather(type, Align(1))) {
      return builder.CreateMaskedGather(type, lanes.all(address), Align(1), mask);
    }
    return lanes.repeat_for_all(access, mask);
  }

  Value *choose(Value *is_fast, function_ref<Value *()> write_fast,
                function_ref<Value *()> write_slow) {
    if (is_fast == builder.getTrue()) return write_fast();
    LLVMContext &context = builder.getContext();
    Function *function = builder.GetInsertBlock()->getParent();
    BasicBlock *fast = BasicBlock::Create(context, "dense", function);
    BasicBlock *slow = BasicBlock::Create(context, "", function);
    BasicBlock *after = BasicBlock::Create(context, "", function);
    builder.CreateCondBr(builder.CreateFreeze(is_fast), fast, slow,
                         MDBuilder(context).createLikelyBranchWeights());
    builder.SetInsertPoint(fast);
    Value *usual = write_fast();
    fast = builder.CreateBr(after)->getParent();
    builder.SetInsertPoint(slow);
    Value *unusual = write_slow();
    slow = builder.CreateBr(after)->getParent();
    builder.SetInsertPoint(after);
    if (stored) return nullptr;
    PHINode *result = builder.CreatePHI(type, 2);
    result->addIncoming(usual, fast);
    result->addIncoming(unusual, slow);
    return result;
  }
};

} // namespace

std::optional<int64_t> dense_step(const Instruction &access, const Convergence &flow) {
  Type *type = getLoadStoreType(&access);
  Shape address = flow.shape(getLoadStorePointerOperand(&access));
  uint64_t bits = access.getDataLayout().getTypeSizeInBits(type);
  if (address.kind == Shape::VARYING || bits < 8 || !isPowerOf2_64(bits)) return std::nullopt;
  auto size = int64_t(bits / 8);
  int64_t step = address.stride / size;
  bool is_near = step == 1 || step == -1 || (isa<LoadInst>(access) && step >= 0 && step <= MAX_GAP);
  return is_near && address.stride % size == 0 ? std::optional(step) : std::nullopt;
}

void widen_access(Instruction &access, Value *mask, Lanes &lanes,
                  const TargetTransformInfo &machine) {
  const Convergence &flow = lanes.flow;
  if (!access.isAtomic() &&
      all_of(access.operands(), [&](Value *operand) { return flow.shape(operand).is_uniform(); })) {
    Value *result = lanes.run_once(access);
    lanes.parts[&access].first = result;
    return;
  }
  Parts result;
  result.all = Access(access, mask, lanes, machine).widen();
  Shape shape = flow.shape(&access);
  if (shape.kind == Shape::LIKELY) {
    IRBuilder<> &builder = lanes.builder;
    result.all = builder.CreateFreeze(result.all);
    result.first = builder.CreateExtractElement(result.all, uint64_t(0));
    Value *expected = lanes.progression(result.first, shape.stride);
    result.holds = builder.CreateAndReduce(builder.CreateICmpEQ(result.all, expected));
  }
  lanes.parts[&access] = result;
}
