#include "compiler/cpu/shapes.h"

#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace {

constexpr StringLiteral HINT = "anydev.stride";

unsigned bits_of(const Value &value) {
  return value.getType()->isPointerTy() ? 64 : value.getType()->getScalarSizeInBits();
}

bool can_have_stride(const Value *value) {
  return value->getType()->isIntOrPtrTy() && bits_of(*value) <= 64;
}

// Arithmetic on strides wraps, as that on the values does.
class Derivation {
 public:
  Derivation(const Instruction &given, ArrayRef<Shape> shapes, unsigned lanes)
      : instruction(given), operands(shapes), width(lanes) {}

  Shape derive() const {
    switch (instruction.getOpcode()) {
      case Instruction::Add:
        return linear(stride(0) + stride(1));
      case Instruction::Sub:
        return linear(stride(0) - stride(1));
      case Instruction::Mul:
      case Instruction::Shl:
        return product();
      case Instruction::GetElementPtr:
        return address();
      case Instruction::AddrSpaceCast:
      case Instruction::Freeze:
      case Instruction::Trunc:
        return linear(stride(0));
      case Instruction::IntToPtr:
      case Instruction::PtrToInt:
        return bits_of(*instruction.getOperand(0)) == 64 ? linear(stride(0)) : VARYING;
      case Instruction::SExt:
      case Instruction::ZExt:
        return likely(stride(0), Shape::NO_WRAP);
      case Instruction::AShr:
      case Instruction::LShr:
        return shift_right();
      case Instruction::SDiv:
      case Instruction::UDiv:
        return divides_rarely() ? likely(0, Shape::SAME_AT_ENDS) : VARYING;
      case Instruction::SRem:
      case Instruction::URem:
        return divides_rarely() ? likely(stride(0), Shape::SAME_AT_ENDS) : VARYING;
      case Instruction::And:
      case Instruction::Or:
      case Instruction::Xor:
        return bitwise();
      case Instruction::ICmp:
        return comparison();
      case Instruction::Select:
        return choice();
      default:
        return isa<MinMaxIntrinsic>(instruction) ? bound() : VARYING;
    }
  }

 private:
  const Instruction &instruction;
  ArrayRef<Shape> operands;
  unsigned width;

  uint64_t stride(unsigned operand) const {
    return uint64_t(operands[operand].stride);
  }

  // From the first lane to the last.
  uint64_t span(unsigned operand) const {
    uint64_t step = operands[operand].stride < 0 ? -stride(operand) : stride(operand);
    return SaturatingMultiply<uint64_t>(step, width - 1);
  }

  std::optional<uint64_t> constant(unsigned operand) const {
    const auto *number = dyn_cast<ConstantInt>(instruction.getOperand(operand));
    return number ? std::optional(number->getZExtValue()) : std::nullopt;
  }

  Shape linear(uint64_t result) const {
    bool is_certain = all_of(operands, [](Shape shape) { return shape.kind == Shape::CERTAIN; });
    return {is_certain ? Shape::CERTAIN : Shape::LIKELY,
            SignExtend64(result, bits_of(instruction))};
  }

  // The checks look at the first and last lanes, so the lanes must not go round a type's range.
  Shape likely(uint64_t result, Shape::Check check) const {
    for (unsigned i = 0; i < operands.size(); i++) {
      if (stride(i) && span(i) > uint64_t(maxIntN(bits_of(*instruction.getOperand(i)))) / 2) {
        return VARYING;
      }
    }
    return {Shape::LIKELY, int64_t(result), check};
  }

  Shape product() const {
    std::optional<uint64_t> factor = constant(1);
    if (!factor) return VARYING;
    return linear(instruction.isShift() ? stride(0) << *factor % 64 : stride(0) * *factor);
  }

  Shape address() const {
    uint64_t result = stride(0);
    unsigned operand = 1;
    for (auto step = gep_type_begin(instruction); step != gep_type_end(instruction); ++step) {
      if (uint64_t elements = stride(operand++)) {
        if (bits_of(*step.getOperand()) != 64) return VARYING;
        result += elements * step.getSequentialElementStride(instruction.getDataLayout());
      }
    }
    return linear(result);
  }

  Shape shift_right() const {
    if (stride(1)) return VARYING;
    uint64_t count = constant(1).value_or(63) % 64;
    if (constant(1) && unsigned(countr_zero(stride(0))) >= count) {
      return likely(uint64_t(operands[0].stride >> count), Shape::SAME_AT_ENDS);
    }
    return span(0) >> count ? VARYING : likely(0, Shape::SAME_AT_ENDS);
  }

  // A divisor that is only likely to be uniform might be zero in a lane that is not active.
  bool divides_rarely() const {
    return operands[1].is_uniform() && span(0) < constant(1).value_or(UINT64_MAX);
  }

  Shape bitwise() const {
    unsigned opcode = instruction.getOpcode();
    if (stride(1)) return stride(0) ? VARYING : mask(1, opcode);
    if (opcode == Instruction::Xor && constant(1) == maxUIntN(bits_of(instruction))) {
      return linear(-stride(0));
    }
    return mask(0, opcode);
  }

  // One operand has a stride, and the other either keeps its low bits or sets them all alike.
  Shape mask(unsigned operand, unsigned opcode) const {
    bool is_and = opcode == Instruction::And;
    uint64_t low = NextPowerOf2(span(operand)) - 1;
    uint64_t kept = low;
    if (std::optional<uint64_t> bits = constant(1 - operand)) kept &= is_and ? *bits : ~*bits;
    if (kept == low)
      return likely(stride(operand), is_and ? Shape::BITS_PASS : Shape::BITS_BLOCKED);
    if (kept || opcode == Instruction::Xor) return VARYING;
    return likely(0, is_and ? Shape::BITS_BLOCKED : Shape::BITS_PASS);
  }

  Shape comparison() const {
    if (instruction.getOperand(0)->getType()->isPointerTy()) return VARYING;
    return likely(0,
                  cast<ICmpInst>(instruction).isEquality() ? Shape::UNEQUAL : Shape::SAME_AT_ENDS);
  }

  // A special value stands in at an edge, so the one with a stride is the likely one.
  Shape choice() const {
    if (stride(0)) return VARYING;
    if (stride(1) == stride(2)) return linear(stride(1));
    if (!stride(2)) return likely(stride(1), Shape::CHOOSES_FIRST);
    return stride(1) ? VARYING : likely(stride(2), Shape::CHOOSES_SECOND);
  }

  Shape bound() const {
    return stride(0) && stride(1) ? VARYING : likely(stride(0) + stride(1), Shape::SAME_AT_ENDS);
  }
};

} // namespace

Shape merge(Shape one, Shape other) {
  Shape::Kind kind = std::max(one.kind, other.kind);
  return kind == Shape::VARYING || one.stride != other.stride ? VARYING : Shape{kind, one.stride};
}

Shape derive_shape(const Instruction &instruction, ArrayRef<Shape> operands, unsigned width) {
  if (all_of(operands, [](Shape shape) { return shape.is_uniform(); })) return {};
  if (any_of(operands, [](Shape shape) { return shape.kind == Shape::VARYING; })) return VARYING;
  if (!can_have_stride(&instruction) || !all_of(instruction.operands(), can_have_stride)) {
    return VARYING;
  }
  if (any_of(operands, [](Shape shape) { return shape.stride != 0; })) {
    return Derivation(instruction, operands, width).derive();
  }
  bool may_trap = instruction.isIntDivRem()
                      ? !operands[1].is_uniform()
                      : isa<CallInst>(instruction) && !isa<MinMaxIntrinsic>(instruction);
  return may_trap ? VARYING : Shape{Shape::LIKELY};
}

bool reads_signed(const Instruction &instruction) {
  if (const auto *comparison = dyn_cast<ICmpInst>(&instruction)) return comparison->isSigned();
  if (const auto *bound = dyn_cast<MinMaxIntrinsic>(&instruction)) return bound->isSigned();
  return isa<SExtInst>(instruction) ||
         is_contained({Instruction::AShr, Instruction::SDiv, Instruction::SRem},
                      instruction.getOpcode());
}

void hint_stride(LoadInst &load, int64_t stride) {
  if (!can_have_stride(&load)) return;
  Constant *number = ConstantInt::getSigned(Type::getInt64Ty(load.getContext()), stride);
  load.setMetadata(HINT, MDNode::get(load.getContext(), ConstantAsMetadata::get(number)));
}

Shape hinted_shape(const LoadInst &load) {
  const MDNode *hint = load.getMetadata(HINT);
  if (!hint || !can_have_stride(&load)) return VARYING;
  uint64_t stride = mdconst::extract<ConstantInt>(hint->getOperand(0))->getZExtValue();
  return {Shape::LIKELY, SignExtend64(stride, bits_of(load))};
}
