#include "compiler/vulkan/arithmetic.h"

#include <llvm/IR/Instructions.h>

#include "compiler/vulkan/shader.h"

using namespace llvm;

namespace {

const struct Operation {
  unsigned opcode;
  spv::Op op;
  bool is_signed, may_spill; // past the width of its type
} operations[] = {
    {Instruction::Add, spv::OpIAdd, false, true},
    {Instruction::Sub, spv::OpISub, false, true},
    {Instruction::Mul, spv::OpIMul, false, true},
    {Instruction::UDiv, spv::OpUDiv, false, false},
    {Instruction::URem, spv::OpUMod, false, false},
    {Instruction::SDiv, spv::OpSDiv, true, true},
    {Instruction::SRem, spv::OpSDiv, true, true},
    {Instruction::Shl, spv::OpShiftLeftLogical, false, true},
    {Instruction::LShr, spv::OpShiftRightLogical, false, false},
    {Instruction::AShr, spv::OpShiftRightArithmetic, true, true},
    {Instruction::And, spv::OpBitwiseAnd, false, false},
    {Instruction::Or, spv::OpBitwiseOr, false, false},
    {Instruction::Xor, spv::OpBitwiseXor, false, false},
    {Instruction::FAdd, spv::OpFAdd, false, false},
    {Instruction::FSub, spv::OpFSub, false, false},
    {Instruction::FMul, spv::OpFMul, false, false},
    {Instruction::FDiv, spv::OpFDiv, false, false},
};

const std::pair<CmpInst::Predicate, spv::Op> relations[] = {
    {CmpInst::ICMP_EQ, spv::OpIEqual},
    {CmpInst::ICMP_NE, spv::OpINotEqual},
    {CmpInst::ICMP_ULT, spv::OpULessThan},
    {CmpInst::ICMP_ULE, spv::OpULessThanEqual},
    {CmpInst::ICMP_SLT, spv::OpSLessThan},
    {CmpInst::ICMP_SLE, spv::OpSLessThanEqual},
    {CmpInst::FCMP_OEQ, spv::OpFOrdEqual},
    {CmpInst::FCMP_OLT, spv::OpFOrdLessThan},
    {CmpInst::FCMP_OLE, spv::OpFOrdLessThanEqual},
};

Scalar as_integer(Scalar value) {
  return value.kind == TRUTH ? value.as(WORD) : value;
}

// Of the highest part.
unsigned top_width(Type *type, Scalar top) {
  if (type->isPointerTy()) return top.kind == WORD ? 32 : 64;
  return (type->getIntegerBitWidth() - 1) % 64 + 1;
}

Scalar sign_of(Scalar number) {
  return number.apply(spv::OpShiftRightArithmetic, number.like(63));
}

// ---- Integers of two longs

Scalar high_product(Scalar x, Scalar y) {
  Scalar low = cut_to(x, 32) * cut_to(y, 32);
  Scalar middle = (x >> 32) * cut_to(y, 32) + (low >> 32);
  Scalar other = cut_to(x, 32) * (y >> 32) + cut_to(middle, 32);
  return (x >> 32) * (y >> 32) + (middle >> 32) + (other >> 32);
}

// What crosses between the longs is shifted in two steps, so that neither is by the whole width.
Parts shift_wide(const Operation &operation, Scalar low, Scalar high, Scalar count) {
  Scalar is_far = (count & 64).test(spv::OpINotEqual, count.like(0));
  Scalar near = count & 63;
  Scalar rest = count.like(63) - near;
  if (operation.opcode == Instruction::Shl) {
    Scalar moved = low << near;
    return {is_far.choose(low.like(0), moved),
            is_far.choose(moved, high << near | low >> 1 >> rest)};
  }
  Scalar moved = high.apply(operation.op, near);
  return {is_far.choose(moved, low >> near | high << 1 << rest),
          is_far.choose(operation.is_signed ? sign_of(high) : low.like(0), moved)};
}

Parts calculate_wide(const Operation &operation, ArrayRef<Scalar> x, ArrayRef<Scalar> y) {
  if (Instruction::isIntDivRem(operation.opcode)) return {};
  if (Instruction::isShift(operation.opcode)) return shift_wide(operation, x[0], x[1], y[0]);
  Scalar low = x[0].apply(operation.op, y[0]);
  if (operation.opcode == Instruction::Mul)
    return {low, high_product(x[0], y[0]) + x[0] * y[1] + x[1] * y[0]};
  Scalar high = x[1].apply(operation.op, y[1]);
  if (operation.opcode == Instruction::Add) high = high + low.test(spv::OpULessThan, x[0]).as(LONG);
  if (operation.opcode == Instruction::Sub)
    high = high - x[0].test(spv::OpULessThan, y[0]).as(LONG);
  return {low, high};
}

// ---- Conversions

Parts resize(Type *from, Type *to, ArrayRef<Scalar> value, bool is_signed) {
  Fields fields = fields_of(value, from);
  if (is_signed) {
    Field &top = fields.back();
    bool is_short = fields.size() == 1 && to->getIntegerBitWidth() <= 32;
    top = {with_sign(is_short ? top.bits : top.bits.as(LONG), top.width), is_short ? 32U : 64U};
    if (to->getIntegerBitWidth() > 64) fields.push_back({sign_of(top.bits), 64});
  }
  return parts_from(fields, to);
}

// A null pointer stays one.
Scalar move_pointer(Scalar pointer, unsigned from, unsigned to) {
  if (to >= LOCAL_SPACE) return pointer.as(WORD);
  Scalar whole = pointer.as(LONG);
  if (from < LOCAL_SPACE) return whole;
  Scalar tagged = whole | whole.like(uint64_t(from == LOCAL_SPACE ? LOCAL_TAG : PRIVATE_TAG) << 32);
  return pointer.test(spv::OpIEqual, pointer.like(0)).choose(whole, tagged);
}

Scalar widen_half(Scalar bits) {
  Spirv &code = *bits.code;
  return code.part(code.extended(GLSLstd450UnpackHalf2x16, code.type(SINGLE, 2), bits.id), SINGLE,
                   0);
}

} // namespace

Parts calculate(unsigned opcode, Type *type, ArrayRef<Scalar> left, ArrayRef<Scalar> right) {
  const Operation *operation =
      find_if(operations, [&](const Operation &each) { return each.opcode == opcode; });
  if (operation == std::end(operations)) return {};
  if (type->isFloatingPointTy())
    return {left[0].code->exactly(left[0].apply(operation->op, right[0]))};
  if (type->isIntegerTy(1) && Instruction::isBitwiseLogicOp(opcode)) {
    return {opcode == Instruction::And  ? left[0] & right[0]
            : opcode == Instruction::Or ? left[0] | right[0]
                                        : left[0] ^ right[0]};
  }
  unsigned width = top_width(type, left.back());
  Parts x(map_range(left, as_integer));
  Parts y(map_range(right, as_integer));
  if (operation->is_signed) x.back() = with_sign(x.back(), width);
  if (operation->is_signed && opcode != Instruction::AShr) y.back() = with_sign(y.back(), width);
  Parts result =
      x.size() > 1 ? calculate_wide(*operation, x, y) : Parts{x[0].apply(operation->op, y[0])};
  if (result.empty()) return result;
  // Vulkan leaves the remainder of a negative number undefined.
  if (opcode == Instruction::SRem) result[0] = x[0] - result[0] * y[0];
  if (operation->may_spill) result.back() = cut_to(result.back(), width);
  result[0] = result[0].as(left[0].kind);
  return result;
}

Scalar compare(CmpInst::Predicate relation, Type *type, ArrayRef<Scalar> left,
               ArrayRef<Scalar> right) {
  Spirv &code = *left[0].code;
  auto is_nan = [&](Scalar x) { return code.exactly(code.compute(spv::OpIsNan, TRUTH, x.id)); };
  if (relation == CmpInst::FCMP_FALSE) return code.constant(TRUTH, 0);
  if (relation == CmpInst::FCMP_UNO) return is_nan(left[0]) | is_nan(right[0]);
  if (relation == CmpInst::FCMP_ONE)
    return compare(CmpInst::FCMP_OLT, type, left, right) |
           compare(CmpInst::FCMP_OLT, type, right, left);
  if (relation == CmpInst::FCMP_ORD || relation == CmpInst::FCMP_TRUE ||
      CmpInst::isUnordered(relation))
    return !compare(CmpInst::getInversePredicate(relation), type, left, right);
  const auto *known = find_if(relations, [&](const auto &each) { return each.first == relation; });
  if (known == std::end(relations))
    return compare(CmpInst::getSwappedPredicate(relation), type, right, left);
  if (type->isFloatingPointTy()) return code.exactly(left[0].test(known->second, right[0]));
  auto top_of = [&](ArrayRef<Scalar> value) {
    Scalar top = as_integer(value.back());
    return CmpInst::isSigned(relation) ? with_sign(top, top_width(type, top)) : top;
  };
  Scalar result = top_of(left).test(known->second, top_of(right));
  if (left.size() == 1) return result;
  Scalar by_low = compare(ICmpInst::getUnsignedPredicate(relation),
                          Type::getInt64Ty(type->getContext()), left[0], right[0]);
  return left[1].test(spv::OpIEqual, right[1]).choose(by_low, result);
}

Parts convert(unsigned opcode, Type *from, Type *to, ArrayRef<Scalar> value) {
  Spirv &code = *value[0].code;
  SmallVector<Kind> kinds = kinds_of(to);
  bool is_wide = value.size() > 1 || kinds.size() > 1;
  switch (opcode) {
    case Instruction::AddrSpaceCast:
      return {move_pointer(value[0], from->getPointerAddressSpace(), to->getPointerAddressSpace())};
    case Instruction::FPExt:
    case Instruction::FPTrunc:
      return {from->isHalfTy()
                  ? widen_half(value[0])
                  : code.exactly(code.compute(spv::OpFConvert, kinds[0], value[0].id))};
    case Instruction::FPToSI:
    case Instruction::FPToUI: {
      if (is_wide) return {};
      spv::Op op = opcode == Instruction::FPToSI ? spv::OpConvertFToS : spv::OpConvertFToU;
      Scalar whole = code.exactly(code.compute(op, std::max(kinds[0], WORD), value[0].id));
      return {cut_to(whole, to->getIntegerBitWidth()).as(kinds[0])};
    }
    case Instruction::SIToFP:
    case Instruction::UIToFP: {
      if (is_wide) return {};
      bool is_signed = opcode == Instruction::SIToFP;
      Scalar whole = as_integer(value[0]);
      if (is_signed) whole = with_sign(whole, from->getIntegerBitWidth());
      return {code.exactly(
          code.compute(is_signed ? spv::OpConvertSToF : spv::OpConvertUToF, kinds[0], whole.id))};
    }
    default:
      return resize(from, to, value, opcode == Instruction::SExt);
  }
}
