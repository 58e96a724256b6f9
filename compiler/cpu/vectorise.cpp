#include "compiler/cpu/vectorise.h"

#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/Local.h>

#include "compiler/cpu/accesses.h"
#include "compiler/cpu/candidate.h"
#include "compiler/cpu/pixels.h"

using namespace llvm;

namespace {

enum { SHORT_REGION = 100 }; // instructions

// Lays the blocks out as convergence.h describes. The lanes that wait for a block, and the values
// that they bring to its phis, are in variables, which later passes turn into phis again.
class Linearisation {
 public:
  Linearisation(const Convergence &analysis, Function &vector, const TargetTransformInfo &target)
      : flow(analysis),
        function(vector),
        machine(target),
        builder(vector.getContext()),
        lanes(analysis, builder),
        nobody(Constant::getNullValue(lanes.vector_of(builder.getInt1Ty()))) {}

  void write() {
    builder.SetInsertPoint(new_block());
    for (auto [parameter, copy] : zip(flow.order[0]->getParent()->args(), function.args())) {
      lanes.parts[&parameter].first = &copy;
    }
    for (BasicBlock *block : flow.order) {
      declare(*block);
    }
    builder.CreateBr(heads[flow.order[0]]);
    lanes.may_give_up =
        flow.loops.empty() && flow.order[0]->getParent()->getInstructionCount() <= SHORT_REGION;
    for (BasicBlock *block : flow.order) {
      builder.SetInsertPoint(heads[block]);
      Value *mask = enter(*block);
      for (Instruction &instruction : drop_end(*block)) {
        write(instruction, mask);
      }
      leave(*block, mask);
    }
  }

 private:
  const Convergence &flow;
  Function &function;
  const TargetTransformInfo &machine;
  IRBuilder<> builder;
  Lanes lanes;
  Constant *nobody;
  DenseMap<const BasicBlock *, BasicBlock *> heads;
  DenseMap<const BasicBlock *, Value *> masks; // empty unless some wait
  DenseMap<const PHINode *, Parts> brought;

  BasicBlock *new_block(const Twine &name = "") {
    return BasicBlock::Create(function.getContext(), name, &function);
  }

  void declare(BasicBlock &block) {
    heads[&block] = new_block(block.getName());
    if (!flow.is_full(&block)) {
      masks[&block] = builder.CreateAlloca(nobody->getType());
      builder.CreateStore(nobody, masks[&block]);
    }
    for (PHINode &phi : block.phis()) {
      Shape::Kind kind = flow.shape(&phi).kind;
      Parts &variables = brought[&phi];
      if (kind != Shape::VARYING) variables.first = builder.CreateAlloca(phi.getType());
      if (kind == Shape::LIKELY) variables.holds = builder.CreateAlloca(builder.getInt1Ty());
      if (kind != Shape::CERTAIN)
        variables.all = builder.CreateAlloca(lanes.vector_of(phi.getType()));
    }
  }

  Value *read(Value *variable) {
    if (!variable) return nullptr;
    return builder.CreateLoad(cast<AllocaInst>(variable)->getAllocatedType(), variable);
  }

  // Returns the mask. What the phis were brought is forgotten, so that it holds no register.
  Value *enter(BasicBlock &block) {
    Value *mask = read(masks.lookup(&block));
    if (mask) builder.CreateStore(nobody, masks[&block]);
    for (PHINode &phi : block.phis()) {
      const Parts &variables = brought[&phi];
      Parts value = {read(variables.first), read(variables.holds), read(variables.all)};
      if (value.all) builder.CreateStore(PoisonValue::get(value.all->getType()), variables.all);
      lanes.parts[&phi] = value;
    }
    if (flow.may_be_empty(&block)) {
      BasicBlock *rest = new_block();
      builder.CreateCondBr(builder.CreateOrReduce(mask), rest, heads[flow.next(&block, {})]);
      builder.SetInsertPoint(rest);
    }
    return mask;
  }

  void write(Instruction &instruction, Value *mask) {
    if (isa<LoadInst, StoreInst>(instruction)) {
      widen_access(instruction, mask, lanes, machine);
    } else if (is_pixel_access(instruction, flow)) {
      widen_pixel_access(instruction, mask, lanes);
    } else if (isa<FenceInst>(instruction)) {
      lanes.run_once(instruction);
    } else if (!isa<PHINode>(instruction)) {
      lanes.compute(instruction, mask);
    }
    if (instruction.mayWriteToMemory()) lanes.may_give_up = false;
  }

  void send(BasicBlock &from, BasicBlock &to, Value *mask) {
    bool joins = flow.is_awaited(&to, &from);
    for (PHINode &phi : to.phis()) {
      const Parts &variables = brought[&phi];
      Value *value = phi.getIncomingValueForBlock(&from);
      if (variables.first) builder.CreateStore(lanes.first(value), variables.first);
      if (variables.holds) builder.CreateStore(lanes.holds(value), variables.holds);
      if (!variables.all) continue;
      Value *all = lanes.all(value);
      if (joins) all = builder.CreateSelect(mask, all, read(variables.all));
      builder.CreateStore(all, variables.all);
    }
    Value *variable = masks.lookup(&to);
    if (!variable) return;
    if (!mask) mask = Constant::getAllOnesValue(nobody->getType());
    builder.CreateStore(joins ? builder.CreateOr(mask, read(variable)) : mask, variable);
  }

  BasicBlock *send_together(BasicBlock &from, BasicBlock *to, Value *mask) {
    IRBuilderBase::InsertPointGuard place(builder);
    builder.SetInsertPoint(new_block());
    send(from, *to, mask);
    return builder.CreateBr(heads[flow.next(&from, to)])->getParent();
  }

  void send_apart(BranchInst &jump, Value *mask) {
    BasicBlock &from = *jump.getParent();
    Value *condition = lanes.all(jump.getCondition());
    if (mask) condition = builder.CreateAnd(mask, builder.CreateFreeze(condition));
    send(from, *jump.getSuccessor(0), condition);
    send(from, *jump.getSuccessor(1),
         mask ? builder.CreateXor(mask, condition) : builder.CreateNot(condition));
    builder.CreateBr(heads[flow.next(&from, {jump.getSuccessor(0), jump.getSuccessor(1)})]);
  }

  void leave(BasicBlock &block, Value *mask) {
    auto *jump = dyn_cast<BranchInst>(block.getTerminator());
    if (!jump) {
      builder.CreateRet(builder.getTrue());
    } else if (jump->isUnconditional()) {
      builder.CreateBr(send_together(block, jump->getSuccessor(0), mask));
    } else if (flow.branch(&block) == Convergence::APART) {
      send_apart(*jump, mask);
    } else {
      Value *condition = jump->getCondition();
      if (flow.branch(&block) == Convergence::GUARD) lanes.give_up_unless(lanes.holds(condition));
      BasicBlock *taken = send_together(block, jump->getSuccessor(0), mask);
      BasicBlock *not_taken = send_together(block, jump->getSuccessor(1), mask);
      builder.CreateCondBr(lanes.first(condition), taken, not_taken);
    }
  }
};

// There are now ways round a value's block to its uses, though no lane takes them.
void repair_dominance(Function &function) {
  DominatorTree tree(function);
  SmallVector<Instruction *> bypassed;
  for (Instruction &value : instructions(function)) {
    if (!all_of(value.uses(), [&](const Use &use) { return tree.dominates(&value, use); })) {
      bypassed.push_back(&value);
    }
  }
  for (Instruction *value : bypassed) {
    DemoteRegToStack(*value);
  }
}

} // namespace

void vectorise(const Build &build, Region &region, unsigned width) {
  Function *candidate = prepare_candidate(build, *region.function);
  Convergence flow(*candidate, width);
  if (is_worth_vectorising(*region.function, flow)) {
    Type *truth = Type::getInt1Ty(candidate->getContext());
    region.width = width;
    region.vector =
        Function::Create(FunctionType::get(truth, candidate->getFunctionType()->params(), false),
                         GlobalValue::ExternalLinkage, region.function->getName() + ".vector",
                         candidate->getParent());
    Linearisation(flow, *region.vector, build.machine.getTargetTransformInfo(*candidate)).write();
    repair_dominance(*region.vector);
  }
  candidate->eraseFromParent();
}
