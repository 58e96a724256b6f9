#include "compiler/cpu/idlers.h"

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/ValueMapper.h>

#include "compiler/cpu/body.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace {

bool writes_only_for_group(const BasicBlock *block) {
  return all_of(*block, [&](const Instruction &instruction) {
    const auto *store = dyn_cast<StoreInst>(&instruction);
    if (!store) return !instruction.mayHaveSideEffects();
    return getUnderlyingObject(store->getPointerOperand()) ==
           block->getParent()->getArg(SHARED_AFTER);
  });
}

bool is_local_id(const Value *value) {
  while (isa<TruncInst, ZExtInst, SExtInst>(value) &&
         value->getType()->getScalarSizeInBits() >= 16) {
    value = cast<Instruction>(value)->getOperand(0);
  }
  return isa<Argument>(value) && cast<Argument>(value)->getArgNo() == LOCAL_ID;
}

// Those of a block, which come in order, that vary along a row.
SmallPtrSet<const Value *, 16> find_varying(const BasicBlock &block) {
  SmallPtrSet<const Value *, 16> varying;
  for (const Argument &parameter : block.getParent()->args()) {
    if (counts_items(parameter)) varying.insert(&parameter);
  }
  for (const Instruction &instruction : block) {
    if (any_of(instruction.operands(), [&](const Value *each) { return varying.contains(each); })) {
      varying.insert(&instruction);
    }
  }
  return varying;
}

// The local id is in this relation to the value.
struct Bound {
  CmpInst::Predicate relation;
  Value *value;
};

// An upper one that follows if the condition has this outcome.
std::optional<Bound> find_bound(Value *condition, bool outcome,
                                const SmallPtrSetImpl<const Value *> &varying) {
  Value *one = nullptr;
  Value *other = nullptr;
  if (outcome ? match(condition, m_LogicalAnd(m_Value(one), m_Value(other)))
              : match(condition, m_LogicalOr(m_Value(one), m_Value(other)))) {
    return find_bound(one, outcome, varying);
  }
  auto *test = dyn_cast<ICmpInst>(condition);
  if (!test) return std::nullopt;
  Bound bound = {outcome ? test->getPredicate() : test->getInversePredicate(), test->getOperand(1)};
  if (is_local_id(bound.value)) {
    bound = {CmpInst::getSwappedPredicate(bound.relation), test->getOperand(0)};
  } else if (!is_local_id(test->getOperand(0))) {
    return std::nullopt;
  }
  bool is_upper = ICmpInst::isLT(bound.relation) || ICmpInst::isLE(bound.relation) ||
                  bound.relation == CmpInst::ICMP_EQ;
  return is_upper && !varying.contains(bound.value) ? std::optional(bound) : std::nullopt;
}

Function *write_limit(Function &region, Bound bound,
                      const SmallPtrSetImpl<const Value *> &varying) {
  IRBuilder<> builder(region.getContext());
  Function *limit = Function::Create(
      FunctionType::get(builder.getInt64Ty(), region.getFunctionType()->params(), false),
      GlobalValue::ExternalLinkage, region.getName() + ".limit", region.getParent());
  builder.SetInsertPoint(BasicBlock::Create(region.getContext(), "", limit));
  ValueToValueMapTy copies;
  for (auto [parameter, copy] : zip(region.args(), limit->args())) {
    copies[&parameter] = &copy;
  }
  for (Instruction &instruction : drop_end(region.getEntryBlock())) {
    if (varying.contains(&instruction) || instruction.mayHaveSideEffects()) continue;
    Instruction *copy = builder.Insert(instruction.clone());
    RemapInstruction(copy, copies);
    copies[&instruction] = copy;
  }
  auto keep = [&](Intrinsic::ID which, Value *value, uint64_t other) {
    return builder.CreateBinaryIntrinsic(which, value, builder.getInt64(other));
  };
  bool is_signed = CmpInst::isSigned(bound.relation);
  Value *count =
      builder.CreateIntCast(MapValue(bound.value, copies), builder.getInt64Ty(), is_signed);
  if (is_signed) count = keep(Intrinsic::smax, count, 0);
  count = keep(Intrinsic::umin, count, MAX_GROUP_SIZE);
  if (!ICmpInst::isLT(bound.relation)) count = builder.CreateAdd(count, builder.getInt64(1));
  builder.CreateRet(keep(Intrinsic::umax, count, 1));
  return limit;
}

} // namespace

bool is_same_for_all(const Function &region) {
  auto is_used = [](const Argument &each) { return differs_in_group(each) && !each.use_empty(); };
  return none_of(region.args(), is_used) &&
         all_of(make_pointer_range(region), writes_only_for_group);
}

Function *create_row_limit(Function &region) {
  BasicBlock &start = region.getEntryBlock();
  auto *jump = dyn_cast<BranchInst>(start.getTerminator());
  if (!jump || jump->isUnconditional() || !writes_only_for_group(&start)) return nullptr;
  SmallPtrSet<const Value *, 16> varying = find_varying(start);
  for (bool outcome : {true, false}) {
    BasicBlock *otherwise = jump->getSuccessor(outcome ? 1 : 0);
    std::optional<Bound> bound = find_bound(jump->getCondition(), outcome, varying);
    if (bound && all_of(depth_first(otherwise), writes_only_for_group)) {
      return write_limit(region, *bound, varying);
    }
  }
  return nullptr;
}
