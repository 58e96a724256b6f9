#include "compiler/cpu/byte_products.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicsX86.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Support/KnownBits.h>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace {

constexpr unsigned SHORTS = 16; // of the instruction

unsigned count_shorts(const Value &value) {
  const auto *type = dyn_cast<FixedVectorType>(value.getType());
  return type && type->getElementType()->isIntegerTy(16) ? type->getNumElements() : 0;
}

// The optimiser merges any mask of the unsigned bytes into those that take them apart.
struct Factors {
  Value *unsigned_bytes, *signed_bytes;
  uint64_t low_mask, high_mask = 0xff;
};

bool find_factors(Instruction &sum, Factors &found) {
  auto eight = m_SpecificInt(8);
  auto low = m_c_Mul(m_And(m_Value(found.unsigned_bytes), m_ConstantInt(found.low_mask)),
                     m_AShr(m_Shl(m_Value(found.signed_bytes), eight), eight));
  auto shifted = m_LShr(m_Deferred(found.unsigned_bytes), eight);
  auto times_high = [&](auto high) {
    return m_c_Mul(m_AShr(m_Deferred(found.signed_bytes), eight), high);
  };
  return (match(&sum, m_c_Add(low, times_high(shifted))) ||
          match(&sum, m_c_Add(low, times_high(m_And(shifted, m_ConstantInt(found.high_mask)))))) &&
         found.low_mask <= 0xff && found.high_mask <= 0xff;
}

// The instruction's sum saturates, which it cannot do while the unsigned bytes are under 128.
void join(Instruction &sum, const Factors &factors) {
  uint64_t mask = factors.high_mask << 8 | factors.low_mask;
  Value *left = factors.unsigned_bytes;
  uint64_t possible = computeKnownBits(left, sum.getDataLayout()).getMaxValue().getZExtValue();
  if (possible & mask & 0x8080) return;
  IRBuilder<> builder(&sum);
  if (possible & ~mask) left = builder.CreateAnd(left, mask);
  Type *bytes = FixedVectorType::get(builder.getInt8Ty(), 2 * SHORTS);
  SmallVector<Value *> parts; // the back end joins them again where it has wider vectors
  for (unsigned first = 0; first < count_shorts(sum); first += SHORTS) {
    auto part_of = [&](Value *whole) {
      return builder.CreateBitCast(
          builder.CreateShuffleVector(whole, createSequentialMask(first, SHORTS, 0)), bytes);
    };
    parts.push_back(builder.CreateIntrinsic(Intrinsic::x86_avx2_pmadd_ub_sw,
                                            {part_of(left), part_of(factors.signed_bytes)}));
  }
  sum.replaceAllUsesWith(parts.size() == 1 ? parts[0] : concatenateVectors(builder, parts));
  sum.eraseFromParent();
}

} // namespace

void join_byte_products(Module &module) {
  for (Function &function : module) {
    for (Instruction &sum : make_early_inc_range(instructions(function))) {
      Factors factors;
      unsigned count = count_shorts(sum);
      if (count && count % SHORTS == 0 && find_factors(sum, factors)) join(sum, factors);
    }
  }
}
