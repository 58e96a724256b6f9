#include "compiler/vulkan/operations.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

#include "compiler/calls.h"

using namespace llvm;

namespace {

// Goes on to whatever `replace` has added, until it has nothing more to replace.
void rewrite(Module &module, function_ref<Value *(IRBuilder<> &, Instruction &)> replace) {
  SmallVector<Instruction *> work;
  for (Function &function : module) {
    append_range(work, make_pointer_range(instructions(function)));
  }
  while (!work.empty()) {
    Instruction &old = *work.pop_back_val();
    Instruction *previous = old.getPrevNode();
    IRBuilder<> builder(&old);
    Value *value = replace(builder, old);
    if (!value) continue;
    for (Instruction *added = old.getPrevNode(); added != previous; added = added->getPrevNode()) {
      work.push_back(added);
    }
    old.replaceAllUsesWith(value);
    old.eraseFromParent();
  }
}

Intrinsic::ID intrinsic_of(const Instruction &instruction) {
  const auto *call = dyn_cast<IntrinsicInst>(&instruction);
  return call ? call->getIntrinsicID() : Intrinsic::not_intrinsic;
}

Value *bits_of(IRBuilder<> &builder, Value *real) {
  return builder.CreateBitCast(real, builder.getIntNTy(real->getType()->getScalarSizeInBits()));
}

Value *number(const Value *like, const APInt &value) {
  return ConstantInt::get(like->getType(), value);
}

APInt sign_bit(const Value *like) {
  return APInt::getSignMask(like->getType()->getScalarSizeInBits());
}

// ---- Reals

StringRef name_of(const Value *real) {
  return real->getType()->isFloatTy() ? "float" : "double";
}

// A float holds the exact result closely enough to round as that would.
Value *compute_in_float(IRBuilder<> &builder, Instruction &old) {
  Type *wide = builder.getFloatTy();
  auto widen = [&](Value *value) {
    return value->getType()->isHalfTy() ? builder.CreateFPExt(value, wide) : value;
  };
  Type *result = old.getType()->isHalfTy() ? wide : old.getType();
  Value *value;
  if (auto *intrinsic = dyn_cast<IntrinsicInst>(&old)) {
    value = builder.CreateIntrinsic(result, intrinsic->getIntrinsicID(),
                                    map_to_vector(intrinsic->args(), widen));
  } else {
    auto operands = map_to_vector(old.operand_values(), widen);
    Instruction *copy = builder.Insert(old.clone());
    copy->mutateType(result);
    for (auto [use, operand] : zip(copy->operands(), operands)) {
      use.set(operand);
    }
    value = copy;
  }
  return old.getType()->isHalfTy() ? builder.CreateFPTrunc(value, old.getType()) : value;
}

bool computes_in_half(const Instruction &old) {
  Intrinsic::ID intrinsic = intrinsic_of(old);
  bool computes =
      isa<BinaryOperator, FCmpInst, FPToSIInst, FPToUIInst, SIToFPInst, UIToFPInst>(old) ||
      (isa<FPExtInst>(old) && old.getType()->isDoubleTy()) ||
      (intrinsic &&
       !is_contained({Intrinsic::fabs, Intrinsic::copysign, Intrinsic::is_fpclass}, intrinsic));
  return computes && (old.getType()->isHalfTy() ||
                      (old.getNumOperands() && old.getOperand(0)->getType()->isHalfTy()));
}

// Adding 0 turns -0 into 0, and Mesa drops it whatever it is told.
Value *add_zero_in_bits(IRBuilder<> &builder, Instruction &old) {
  using namespace PatternMatch;
  Value *x = nullptr;
  Value *factor = nullptr;
  if (match(&old, m_FSub(m_PosZeroFP(), m_Value(x)))) {
    x = builder.CreateFNeg(x);
  } else if (match(&old,
                   m_Intrinsic<Intrinsic::fmuladd>(m_Value(x), m_Value(factor), m_PosZeroFP()))) {
    x = builder.CreateFMul(x, factor);
  } else if (!match(&old, m_c_FAdd(m_Value(x), m_PosZeroFP()))) {
    return nullptr;
  }
  Value *bits = bits_of(builder, x);
  Value *is_minus_zero = builder.CreateICmpEQ(bits, number(bits, sign_bit(x)));
  return builder.CreateBitCast(
      builder.CreateSelect(is_minus_zero, Constant::getNullValue(bits->getType()), bits),
      x->getType());
}

Value *copy_sign(IRBuilder<> &builder, Value *size, Value *sign) {
  Value *kept = builder.CreateAnd(bits_of(builder, size), ~sign_bit(size));
  return builder.CreateBitCast(
      builder.CreateOr(kept, builder.CreateAnd(bits_of(builder, sign), sign_bit(size))),
      size->getType());
}

Value *round_away(IRBuilder<> &builder, Value *x) {
  Value *whole = builder.CreateUnaryIntrinsic(Intrinsic::trunc, x);
  Value *rest = builder.CreateUnaryIntrinsic(Intrinsic::fabs, builder.CreateFSub(x, whole));
  Value *next = builder.CreateFAdd(whole, copy_sign(builder, ConstantFP::get(x->getType(), 1), x));
  return builder.CreateSelect(builder.CreateFCmpOGE(rest, ConstantFP::get(x->getType(), 0.5)), next,
                              whole);
}

Value *round_double(IRBuilder<> &builder, Instruction &old) {
  auto call = [&](StringRef name) {
    return create_call(builder, "__anydev_" + name, old.getType(), old.getOperand(0));
  };
  switch (intrinsic_of(old)) {
    case Intrinsic::ceil:
      return call("ceil");
    case Intrinsic::floor:
      return call("floor");
    case Intrinsic::rint:
    case Intrinsic::roundeven:
      return call("rint");
    case Intrinsic::trunc:
      return call("trunc");
    default:
      return nullptr;
  }
}

Value *make_exact(IRBuilder<> &builder, Instruction &old, const Options &options) {
  Type *type = old.getType();
  if (computes_in_half(old)) return compute_in_float(builder, old);
  if (isa<FPTruncInst>(old) && type->isHalfTy())
    return create_call(builder, "__anydev_narrow_" + name_of(old.getOperand(0)), type,
                       old.getOperand(0));
  if (intrinsic_of(old) == Intrinsic::round) return round_away(builder, old.getOperand(0));
  if (Value *whole = type->isDoubleTy() ? round_double(builder, old) : nullptr) return whole;
  if (intrinsic_of(old) == Intrinsic::fma)
    return create_call(builder, "__anydev_fma_" + name_of(&old), type,
                       to_vector_of<Value *>(cast<CallInst>(old).args()));
  if (options.relaxes_maths) return nullptr;
  if (old.getOpcode() == Instruction::FDiv && type->isFloatTy())
    return create_call(builder,
                       options.divides_exactly ? "__anydev_exact_divide" : "__anydev_divide", type,
                       to_vector(old.operand_values()));
  if (intrinsic_of(old) == Intrinsic::sqrt && type->isFloatTy())
    return create_call(builder, "__anydev_sqrt", type, old.getOperand(0));
  return add_zero_in_bits(builder, old);
}

// In the order of their bits, each class of one sign is a range.
Value *test_class(IRBuilder<> &builder, Value *x, uint64_t classes) {
  const fltSemantics &format = x->getType()->getFltSemantics();
  APInt infinity = APFloat::getInf(format).bitcastToAPInt();
  APInt zero = APInt::getZero(infinity.getBitWidth());
  const APInt starts[] = {
      zero,       zero + 1,     APFloat::getSmallestNormalized(format).bitcastToAPInt(),
      infinity,   infinity + 1, APFloat::getQNaN(format).bitcastToAPInt(),
      sign_bit(x)};
  const FPClassTest tests[][6] = {
      {fcPosZero, fcPosSubnormal, fcPosNormal, fcPosInf, fcSNan, fcQNan},
      {fcNegZero, fcNegSubnormal, fcNegNormal, fcNegInf, fcSNan, fcQNan}};
  Value *bits = bits_of(builder, x);
  Value *result = builder.getFalse();
  for (unsigned sign = 0; sign < 2; sign++) {
    for (unsigned first = 0, end = 0; first < 6; first = ++end) {
      while (end < 6 && classes & tests[sign][end]) {
        end++;
      }
      if (end == first) continue;
      Value *from_start =
          builder.CreateSub(bits, number(bits, sign ? starts[first] | sign_bit(x) : starts[first]));
      result = builder.CreateOr(
          builder.CreateICmpULT(from_start, number(bits, starts[end] - starts[first])), result);
    }
  }
  return result;
}

// ---- Integers

// Calls `visit` with each word of x and its place, from the lowest.
void for_each_word(IRBuilder<> &builder, Value *x, function_ref<void(Value *, unsigned)> visit) {
  for (unsigned at = 0; at < x->getType()->getIntegerBitWidth(); at += 32) {
    visit(builder.CreateZExtOrTrunc(at ? builder.CreateLShr(x, at) : x, builder.getInt32Ty()), at);
  }
}

Value *count_ones(IRBuilder<> &builder, Value *x) {
  Value *count = builder.getInt32(0);
  for_each_word(builder, x, [&](Value *word, unsigned) {
    count = builder.CreateAdd(count, builder.CreateUnaryIntrinsic(Intrinsic::ctpop, word));
  });
  return builder.CreateZExtOrTrunc(count, x->getType());
}

Value *count_leading_zeros(IRBuilder<> &builder, Value *x) {
  unsigned width = x->getType()->getIntegerBitWidth();
  Value *count = builder.getInt32(width);
  for_each_word(builder, x, [&](Value *word, unsigned at) {
    Value *own = builder.CreateBinaryIntrinsic(Intrinsic::ctlz, word, builder.getFalse());
    count = builder.CreateSelect(builder.CreateIsNull(word), count,
                                 builder.CreateAdd(own, builder.getInt32(width - at - 32)));
  });
  return builder.CreateZExtOrTrunc(count, x->getType());
}

Value *reverse_fields(IRBuilder<> &builder, Value *x, unsigned size) {
  unsigned width = x->getType()->getIntegerBitWidth();
  Value *result = Constant::getNullValue(x->getType());
  for (unsigned at = 0; at < width; at += size) {
    Value *field = builder.CreateAnd(builder.CreateLShr(x, at), APInt::getLowBitsSet(width, size));
    result = builder.CreateOr(builder.CreateShl(field, width - size - at), result);
  }
  return result;
}

// Each shift is made in two, so that neither is by the whole width.
Value *funnel(IRBuilder<> &builder, Value *high, Value *low, Value *count, bool is_left) {
  unsigned width = high->getType()->getIntegerBitWidth();
  count = builder.CreateURem(count, ConstantInt::get(high->getType(), width));
  Value *rest = builder.CreateSub(ConstantInt::get(high->getType(), width - 1), count);
  high = is_left ? builder.CreateShl(high, count)
                 : builder.CreateShl(builder.CreateShl(high, 1), rest);
  low = is_left ? builder.CreateLShr(builder.CreateLShr(low, 1), rest)
                : builder.CreateLShr(low, count);
  return builder.CreateOr(high, low);
}

Value *overflows(IRBuilder<> &builder, BinaryOpIntrinsic &old, Value *result) {
  Value *left = old.getLHS();
  Value *right = old.getRHS();
  if (old.getBinaryOp() == Instruction::Mul) {
    Type *wide = result->getType()->getExtendedType();
    auto widen = [&](Value *value) { return builder.CreateIntCast(value, wide, old.isSigned()); };
    return builder.CreateICmpNE(builder.CreateMul(widen(left), widen(right)), widen(result));
  }
  bool adds = old.getBinaryOp() == Instruction::Add;
  if (!old.isSigned())
    return adds ? builder.CreateICmpULT(result, left) : builder.CreateICmpULT(left, right);
  Value *other = builder.CreateXor(adds ? result : left, right);
  return builder.CreateIsNeg(builder.CreateAnd(builder.CreateXor(result, left), other));
}

Value *expand_checked(IRBuilder<> &builder, BinaryOpIntrinsic &old) {
  Value *result = builder.CreateBinOp(old.getBinaryOp(), old.getLHS(), old.getRHS());
  Value *has_overflowed = overflows(builder, old, result);
  if (isa<WithOverflowInst>(old)) {
    Value *pair = builder.CreateInsertValue(PoisonValue::get(old.getType()), result, 0);
    return builder.CreateInsertValue(pair, has_overflowed, 1);
  }
  Value *limit = old.getBinaryOp() == Instruction::Add ? Constant::getAllOnesValue(old.getType())
                                                       : Constant::getNullValue(old.getType());
  if (old.isSigned()) {
    limit =
        builder.CreateSelect(builder.CreateIsNeg(old.getLHS()), number(result, sign_bit(result)),
                             number(result, ~sign_bit(result)));
  }
  return builder.CreateSelect(has_overflowed, limit, result);
}

// LLVM's own pass leaves those of a vector of three.
Value *reduce_integers(IRBuilder<> &builder, Instruction &old) {
  Value *vector = old.getOperand(0);
  unsigned opcode = getArithmeticReductionInstruction(intrinsic_of(old));
  Value *result = builder.CreateExtractElement(vector, uint64_t(0));
  for (unsigned i = 1; i < cast<FixedVectorType>(vector->getType())->getNumElements(); i++) {
    Value *next = builder.CreateExtractElement(vector, i);
    result = opcode == Instruction::ICmp
                 ? builder.CreateBinaryIntrinsic(getMinMaxReductionIntrinsicOp(intrinsic_of(old)),
                                                 result, next)
                 : builder.CreateBinOp(Instruction::BinaryOps(opcode), result, next);
  }
  return result;
}

// A driver's own change of sign is arithmetic, which may flush a denormal in some uses and not in
// others. That can only be seen by a use that is not arithmetic itself.
bool changes_sign_in_bits(const Instruction &change) {
  return change.getType()->isHalfTy() || !all_of(change.users(), [](const User *user) {
           return isa<BinaryOperator, FCmpInst>(user) ||
                  intrinsic_of(*cast<Instruction>(user)) == Intrinsic::fmuladd;
         });
}

Value *expand(IRBuilder<> &builder, Instruction &old) {
  if (old.getType()->isIntegerTy() && is_call_to_family(old, "llvm.vector.reduce"))
    return reduce_integers(builder, old);
  Type *type = old.getType();
  if (old.getOpcode() == Instruction::FNeg && changes_sign_in_bits(old))
    return builder.CreateBitCast(
        builder.CreateXor(bits_of(builder, old.getOperand(0)), sign_bit(&old)), type);
  if (!isa<IntrinsicInst>(old) || cast<CallInst>(old).arg_empty()) return nullptr;
  Value *x = old.getOperand(0);
  Value *y = old.getOperand(1);
  if (auto *checked = dyn_cast<BinaryOpIntrinsic>(&old)) return expand_checked(builder, *checked);
  if (auto *choice = dyn_cast<MinMaxIntrinsic>(&old))
    return builder.CreateSelect(builder.CreateICmp(choice->getPredicate(), x, y), x, y);
  if (auto *order = dyn_cast<CmpIntrinsic>(&old)) {
    return builder.CreateSub(
        builder.CreateZExt(builder.CreateICmp(order->getGTPredicate(), x, y), type),
        builder.CreateZExt(builder.CreateICmp(order->getLTPredicate(), x, y), type));
  }
  switch (Intrinsic::ID intrinsic = intrinsic_of(old)) {
    case Intrinsic::abs:
      return builder.CreateSelect(builder.CreateIsNeg(x), builder.CreateNeg(x), x);
    case Intrinsic::ctpop:
      return type->isIntegerTy(32) ? nullptr : count_ones(builder, x);
    case Intrinsic::ctlz:
      return type->isIntegerTy(32) ? nullptr : count_leading_zeros(builder, x);
    case Intrinsic::cttz:
      return count_ones(builder, builder.CreateNot(builder.CreateOr(x, builder.CreateNeg(x))));
    case Intrinsic::bswap:
      return reverse_fields(builder, x, 8);
    case Intrinsic::bitreverse:
      return type->isIntegerTy(32) ? nullptr : reverse_fields(builder, x, 1);
    case Intrinsic::fshl:
    case Intrinsic::fshr:
      return funnel(builder, x, y, old.getOperand(2), intrinsic == Intrinsic::fshl);
    case Intrinsic::fabs:
      return changes_sign_in_bits(old) ? copy_sign(builder, x, ConstantFP::getZero(type)) : nullptr;
    case Intrinsic::copysign:
      return copy_sign(builder, x, y);
    case Intrinsic::is_fpclass:
      return test_class(builder, x, cast<ConstantInt>(y)->getZExtValue());
    case Intrinsic::canonicalize:
      return x;
    default:
      return nullptr;
  }
}

} // namespace

void make_reals_exact(const Build &build) {
  rewrite(*build.program.module, [&](IRBuilder<> &builder, Instruction &old) {
    return make_exact(builder, old, build.options);
  });
}

void expand_intrinsics(Module &module) {
  rewrite(module, expand);
}
