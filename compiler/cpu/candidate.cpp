#include "compiler/cpu/candidate.h"

#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>

#include <cmath>

#include "compiler/back_end.h"
#include "compiler/cpu/accesses.h"
#include "compiler/cpu/body.h"
#include "compiler/cpu/pixels.h"

using namespace llvm;

namespace {

// ---- Preparing

unsigned count_of(const Type *type) {
  return type->isVectorTy() ? cast<FixedVectorType>(type)->getNumElements() : 1;
}

// LLVM's scalariser leaves a cast that changes the number of elements.
void split_cast(BitCastInst &cast) {
  IRBuilder<> builder(&cast);
  Value *source = cast.getOperand(0);
  unsigned from = source->getType()->getScalarSizeInBits();
  unsigned to = cast.getType()->getScalarSizeInBits();
  Type *wider = builder.getIntNTy(std::max(from, to));
  Value *result = PoisonValue::get(cast.getType());
  for (unsigned i = 0; i < count_of(cast.getType()); i++) {
    Value *bits = ConstantInt::get(wider, 0);
    for (unsigned j = i * to / from; j * from < (i + 1) * to; j++) {
      Value *part =
          source->getType()->isVectorTy() ? builder.CreateExtractElement(source, j) : source;
      part = builder.CreateZExt(builder.CreateBitCast(part, builder.getIntNTy(from)), wider);
      bits = builder.CreateOr(from < to ? builder.CreateShl(part, j * from - i * to)
                                        : builder.CreateLShr(part, i * to - j * from),
                              bits);
    }
    bits = builder.CreateTrunc(bits, builder.getIntNTy(to));
    bits = builder.CreateBitCast(bits, cast.getType()->getScalarType());
    result = cast.getType()->isVectorTy() ? builder.CreateInsertElement(result, bits, i) : bits;
  }
  cast.replaceAllUsesWith(result);
  cast.eraseFromParent();
}

void break_up_vectors(const Build &build, Function &function) {
  for (Instruction &instruction : make_early_inc_range(instructions(function))) {
    auto *cast = dyn_cast<BitCastInst>(&instruction);
    if (!cast || (!cast->getSrcTy()->isVectorTy() && !cast->getDestTy()->isVectorTy())) continue;
    unsigned from = cast->getSrcTy()->getScalarSizeInBits();
    unsigned to = cast->getDestTy()->getScalarSizeInBits();
    if (from % to == 0 || to % from == 0) split_cast(*cast);
  }
  run_passes(build, function, "scalarizer<load-store>,early-cse,adce");
}

bool is_hint(const Instruction &instruction) {
  const auto *call = dyn_cast<IntrinsicInst>(&instruction);
  return isa<AssumeInst, NoAliasScopeDeclInst>(instruction) ||
         (call && call->getIntrinsicID() == Intrinsic::prefetch);
}

void simplify(Function &function) {
  for (Instruction &instruction : make_early_inc_range(instructions(function))) {
    auto *sum = dyn_cast<PossiblyDisjointInst>(&instruction);
    if (sum && sum->isDisjoint()) {
      IRBuilder<> builder(sum);
      sum->replaceAllUsesWith(
          builder.CreateAdd(sum->getOperand(0), sum->getOperand(1), "", true, true));
      sum->eraseFromParent();
    } else if (is_hint(instruction)) {
      instruction.eraseFromParent();
    }
  }
}

// ---- Deciding

bool fits_a_lane(const Value *value, const Convergence &flow) {
  Type *type = value->getType();
  return flow.shape(value).is_uniform() || type->isVoidTy() || VectorType::isValidElementType(type);
}

// Work-items that run in step could wait for each other for ever, and would print in turns.
bool must_run_alone(const Instruction &instruction, const Convergence &flow) {
  if (is_pixel_access(instruction, flow)) return false;
  bool is_call = isa<CallInst>(instruction) && !isa<IntrinsicInst>(instruction);
  if (is_call && instruction.mayWriteToMemory()) return true;
  if (const auto *store = dyn_cast<StoreInst>(&instruction)) {
    if (!VectorType::isValidElementType(store->getValueOperand()->getType())) return true;
  }
  bool may_wait = instruction.isVolatile() || (instruction.isAtomic() && !instruction.use_empty());
  if (may_wait && flow.loops.getLoopFor(instruction.getParent())) return true;
  return !fits_a_lane(&instruction, flow) ||
         !all_of(instruction.operands(),
                 [&](const Value *each) { return fits_a_lane(each, flow); });
}

// Costs are rough counts of simple instructions, with eight rounds to a loop.
double weight_of(const BasicBlock &block, const LoopInfo &loops) {
  return std::pow(8, loops.getLoopDepth(&block));
}

double scalar_cost(const Instruction &instruction) {
  if (isa<PHINode, GetElementPtrInst, SExtInst, ZExtInst, TruncInst, FreezeInst>(instruction)) {
    return 0;
  }
  if (instruction.isAtomic() || instruction.isIntDivRem()) return 4;
  return isa<CallInst>(instruction) && !isa<IntrinsicInst>(instruction) ? 20 : 1;
}

// For each lane.
double vector_cost(const Instruction &instruction, const Convergence &flow) {
  double once = scalar_cost(instruction) / flow.width;
  if (isa<PHINode, BranchInst, ReturnInst, FenceInst>(instruction) ||
      flow.shape(&instruction).kind != Shape::VARYING) {
    return once;
  }
  if (is_pixel_access(instruction, flow)) return 2 * once;
  if (isa<LoadInst, StoreInst>(instruction) && !instruction.isAtomic()) {
    if (flow.shape(getLoadStorePointerOperand(&instruction)).is_uniform()) return once;
    return dense_step(instruction, flow) ? 0.25 : isa<LoadInst>(instruction) ? 2 : 2.5;
  }
  bool divides = instruction.isIntDivRem() && !isa<Constant>(instruction.getOperand(1));
  if (divides || !can_widen(instruction)) return scalar_cost(instruction) + 4;
  return scalar_cost(instruction) * std::max(32U, instruction.getType()->getScalarSizeInBits()) /
         256;
}

} // namespace

Function *prepare_candidate(const Build &build, Function &region) {
  ValueToValueMapTy copies;
  Function *copy = CloneFunction(&region, copies);
  ConstantRange narrow(APInt(64, 0), APInt(64, INT32_MAX));
  copy->addParamAttr(GLOBAL_ID, Attribute::get(copy->getContext(), Attribute::Range, narrow));
  if (any_of(instructions(copy), [](Instruction &each) {
        return each.getType()->isVectorTy() ||
               (isa<StoreInst>(each) && getLoadStoreType(&each)->isVectorTy());
      })) {
    break_up_vectors(build, *copy);
  }
  run_passes(build, *copy, COMBINE);
  // No lane can hold a colour, and combining puts casts between one and the uses of its channels.
  if (reads_pixels(*copy)) break_up_vectors(build, *copy);
  simplify(*copy);
  normalise_flow(build, *copy);
  return copy;
}

bool is_worth_vectorising(Function &region, const Convergence &flow) {
  double gain = 0;
  LoopInfo loops((DominatorTree(region)));
  for (const Instruction &instruction : instructions(region)) {
    gain += weight_of(*instruction.getParent(), loops) * scalar_cost(instruction);
  }
  for (const BasicBlock *block : flow.order) {
    // In a loop, lanes that have finished idle until the last has.
    bool idles = flow.loops.getLoopFor(block) && !flow.is_full(block);
    for (const Instruction &instruction : *block) {
      if (must_run_alone(instruction, flow)) return false;
      gain -= weight_of(*block, flow.loops) * vector_cost(instruction, flow) * (idles ? 1.5 : 1);
    }
  }
  return gain > 0;
}
