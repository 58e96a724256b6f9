#include "compiler/cpu/lanes.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/MDBuilder.h>

using namespace llvm;

bool can_widen(const Instruction &instruction) {
  const auto *call = dyn_cast<IntrinsicInst>(&instruction);
  if (!call) {
    return isa<BinaryOperator, UnaryOperator, CastInst, CmpInst, SelectInst, FreezeInst,
               GetElementPtrInst>(instruction);
  }
  return isTriviallyVectorizable(call->getIntrinsicID()) &&
         all_of(call->args(), [&](const Use &use) {
           return isa<Constant>(use) || !isVectorIntrinsicWithScalarOpAtArg(
                                            call->getIntrinsicID(), use.getOperandNo(), nullptr);
         });
}

// ---- Reading values

VectorType *Lanes::vector_of(Type *type) const {
  return FixedVectorType::get(type, flow.width);
}

Value *Lanes::first(Value *value) const {
  return isa<Instruction, Argument>(value) ? parts.at(value).first : value;
}

Value *Lanes::holds(Value *value) const {
  return flow.shape(value).kind == Shape::LIKELY ? parts.at(value).holds : builder.getTrue();
}

Value *Lanes::all(Value *value) {
  Shape shape = flow.shape(value);
  return shape.kind == Shape::CERTAIN ? progression(first(value), shape.stride)
                                      : parts.at(value).all;
}

// `lanes` is a count of 64 bits, or a vector of them.
Value *Lanes::advance(Value *start, int64_t stride, Value *lanes) {
  if (stride == 0) return start;
  Value *offset = builder.CreateMul(lanes, ConstantInt::getSigned(lanes->getType(), stride));
  if (start->getType()->isPtrOrPtrVectorTy()) return builder.CreatePtrAdd(start, offset);
  return builder.CreateAdd(start, builder.CreateTrunc(offset, start->getType()));
}

Value *Lanes::progression(Value *start, int64_t stride) {
  return advance(builder.CreateVectorSplat(flow.width, start), stride,
                 builder.CreateStepVector(vector_of(builder.getInt64Ty())));
}

Value *Lanes::last(Value *value) {
  return advance(first(value), flow.shape(value).stride, builder.getInt64(flow.width - 1));
}

// Working an address out again costs less than having a vector of addresses to take it from.
Value *Lanes::in_lane(Value *value, Value *lane, Copies &known) {
  Shape shape = flow.shape(value);
  if (shape.kind == Shape::CERTAIN) return advance(first(value), shape.stride, lane);
  if (Value *found = known.lookup(value)) return found;
  bool is_cheap = shape.kind == Shape::LIKELY ? !isa<PHINode, LoadInst>(value)
                                              : isa<GetElementPtrInst, SExtInst, ZExtInst>(value);
  Value *result = is_cheap ? copy(*cast<Instruction>(value),
                                  [&](Value *operand) { return in_lane(operand, lane, known); })
                           : builder.CreateExtractElement(all(value), lane);
  return known[value] = result;
}

// ---- Running an instruction for single lanes

Instruction *Lanes::copy(Instruction &instruction, function_ref<Value *(Value *)> replace) {
  Instruction *result = instruction.clone();
  result->dropUnknownNonDebugMetadata();
  for (Use &operand : result->operands()) {
    operand.set(replace(operand));
  }
  return builder.Insert(result);
}

Instruction *Lanes::run_once(Instruction &instruction) {
  return copy(instruction, [&](Value *operand) { return first(operand); });
}

Value *Lanes::repeat_for_all(Instruction &access, Value *mask) {
  Type *type = getLoadStoreType(&access);
  Value *address = getLoadStorePointerOperand(&access);
  BasicBlock &start = builder.GetInsertBlock()->getParent()->getEntryBlock();
  Value *spare = builder.CreateAddrSpaceCast(IRBuilder<>(&start, start.begin()).CreateAlloca(type),
                                             address->getType());
  Value *active = mask ? builder.CreateBitCast(mask, builder.getIntNTy(flow.width)) : nullptr;
  Value *results = PoisonValue::get(vector_of(type));
  for (unsigned i = 0; i < flow.width; i++) {
    Copies known;
    Value *lane = builder.getInt64(i);
    Value *place = in_lane(address, lane, known);
    if (active) {
      place = builder.CreateSelect(builder.CreateIsNotNull(builder.CreateAnd(active, 1U << i)),
                                   place, spare);
      if (auto *choice = dyn_cast<SelectInst>(place)) {
        choice->setMetadata(LLVMContext::MD_unpredictable, MDNode::get(builder.getContext(), {}));
      }
    }
    if (isa<StoreInst>(access)) {
      builder.CreateAlignedStore(in_lane(access.getOperand(0), lane, known), place, Align(1));
    } else {
      results = builder.CreateInsertElement(results,
                                            builder.CreateAlignedLoad(type, place, Align(1)), lane);
    }
  }
  return results;
}

Value *Lanes::repeat_in_loop(Instruction &instruction, Value *mask) {
  Type *type = instruction.getType();
  IntegerType *bits = builder.getIntNTy(flow.width);
  Value *active = mask ? builder.CreateBitCast(mask, bits) : Constant::getAllOnesValue(bits);
  BasicBlock *before = builder.GetInsertBlock();
  BasicBlock *loop = BasicBlock::Create(builder.getContext(), "each_lane", before->getParent());
  builder.CreateBr(loop);
  builder.SetInsertPoint(loop);
  PHINode *waiting = builder.CreatePHI(bits, 2);
  PHINode *earlier = type->isVoidTy() ? nullptr : builder.CreatePHI(vector_of(type), 2);
  Value *lane = builder.CreateBinaryIntrinsic(
      Intrinsic::cttz, builder.CreateZExt(waiting, builder.getInt64Ty()), builder.getTrue());
  Copies known;
  Value *one = copy(instruction, [&](Value *operand) { return in_lane(operand, lane, known); });
  Value *results = nullptr;
  if (earlier) {
    Value *is_lane = builder.CreateICmpEQ(
        builder.CreateStepVector(vector_of(builder.getInt32Ty())),
        builder.CreateVectorSplat(flow.width, builder.CreateTrunc(lane, builder.getInt32Ty())));
    results = builder.CreateSelect(is_lane, builder.CreateVectorSplat(flow.width, one), earlier);
    earlier->addIncoming(Constant::getNullValue(earlier->getType()), before);
    earlier->addIncoming(results, loop);
  }
  Value *rest = builder.CreateAnd(waiting, builder.CreateSub(waiting, ConstantInt::get(bits, 1)));
  waiting->addIncoming(active, before);
  waiting->addIncoming(rest, loop);
  BasicBlock *after = BasicBlock::Create(builder.getContext(), "", before->getParent());
  builder.CreateCondBr(builder.CreateIsNull(rest), after, loop);
  builder.SetInsertPoint(after);
  return results;
}

// ---- Checking likely shapes

void Lanes::give_up_unless(Value *condition) {
  LLVMContext &context = builder.getContext();
  Function *function = builder.GetInsertBlock()->getParent();
  BasicBlock *agreed = BasicBlock::Create(context, "", function);
  BasicBlock *parted = BasicBlock::Create(context, "", function);
  builder.CreateCondBr(builder.CreateFreeze(condition), agreed, parted,
                       MDBuilder(context).createLikelyBranchWeights());
  ReturnInst::Create(context, builder.getFalse(), parted);
  builder.SetInsertPoint(agreed);
}

Value *Lanes::does_not_wrap(Instruction &instruction) {
  Value *result = builder.getTrue();
  for (Value *operand : instruction.operands()) {
    int64_t stride = flow.shape(operand).stride;
    if (stride == 0) continue;
    CmpInst::Predicate order = stride > 0 ? CmpInst::ICMP_ULT : CmpInst::ICMP_UGT;
    if (reads_signed(instruction)) order = ICmpInst::getSignedPredicate(order);
    result = builder.CreateAnd(builder.CreateICmp(order, first(operand), last(operand)), result);
  }
  return result;
}

Value *Lanes::check(Instruction &instruction) {
  Shape::Check kind = flow.shape(&instruction).check;
  if (kind == Shape::NOTHING) return builder.getTrue();
  if (kind == Shape::NO_WRAP) return does_not_wrap(instruction);
  Value *one = instruction.getOperand(0);
  Value *other = instruction.getOperand(1);
  if (kind == Shape::CHOOSES_FIRST) return first(one);
  if (kind == Shape::CHOOSES_SECOND) return builder.CreateNot(first(one));
  if (kind == Shape::SAME_AT_ENDS) {
    Instruction *at_end = copy(instruction, [&](Value *operand) { return last(operand); });
    at_end->dropPoisonGeneratingAnnotations();
    return builder.CreateAnd(builder.CreateICmpEQ(at_end, last(&instruction)),
                             does_not_wrap(instruction));
  }
  if (kind == Shape::UNEQUAL) {
    if (flow.shape(one).stride < flow.shape(other).stride) std::swap(one, other);
    Value *gap = builder.CreateSub(first(other), first(one));
    Value *last_gap = builder.CreateSub(last(other), last(one));
    return builder.CreateICmpUGT(gap, builder.CreateSub(gap, last_gap));
  }
  if (flow.shape(one).stride == 0) std::swap(one, other);
  Value *bits = kind == Shape::BITS_PASS ? first(other) : builder.CreateNot(first(other));
  Value *carried = builder.CreateAdd(bits, ConstantInt::get(bits->getType(), 1));
  Value *low_ones = builder.CreateAnd(bits, builder.CreateNot(carried));
  return builder.CreateICmpULE(builder.CreateXor(first(one), last(one)), low_ones);
}

// ---- Running an instruction for all lanes

Value *Lanes::widen_call(CallInst &call) {
  Intrinsic::ID intrinsic = call.getIntrinsicID();
  SmallVector<Value *> arguments;
  for (Use &use : call.args()) {
    bool is_scalar = isVectorIntrinsicWithScalarOpAtArg(intrinsic, use.getOperandNo(), nullptr);
    arguments.push_back(is_scalar ? use : all(use));
  }
  CallInst *result = builder.CreateIntrinsic(vector_of(call.getType()), intrinsic, arguments);
  result->copyIRFlags(&call);
  return result;
}

Value *Lanes::widen(Instruction &instruction, Value *mask) {
  if (!can_widen(instruction)) return repeat_in_loop(instruction, mask);
  if (auto *call = dyn_cast<CallInst>(&instruction)) return widen_call(*call);
  Instruction *result = instruction.clone();
  result->dropUnknownNonDebugMetadata();
  for (Use &use : result->operands()) {
    bool may_be_scalar =
        isa<GetElementPtrInst>(result) || (isa<SelectInst>(result) && use.getOperandNo() == 0);
    use.set(may_be_scalar && flow.shape(use).is_uniform() ? first(use) : all(use));
  }
  result->mutateType(vector_of(instruction.getType()));
  if (mask && result->isIntDivRem() && !isa<Constant>(result->getOperand(1))) {
    Value *harmless = ConstantInt::get(result->getType(), 1);
    result->setOperand(1, builder.CreateSelect(mask, result->getOperand(1), harmless));
  }
  return builder.Insert(result);
}

// What is never used of the parts is dropped later.
void Lanes::compute(Instruction &instruction, Value *mask) {
  Shape shape = flow.shape(&instruction);
  if (shape.kind != Shape::VARYING) {
    Instruction *result = run_once(instruction);
    // The first lane may be inactive, and have overflowed where the others have not.
    if (!shape.is_uniform()) result->dropPoisonGeneratingAnnotations();
    parts[&instruction].first = result;
  }
  if (shape.kind == Shape::LIKELY) {
    Value *result = check(instruction);
    for (Value *operand : instruction.operands()) {
      result = builder.CreateAnd(result, holds(operand));
    }
    parts[&instruction].holds = result;
  }
  if (shape.kind != Shape::CERTAIN) {
    Value *result = widen(instruction, mask);
    parts[&instruction].all = result;
  }
}
