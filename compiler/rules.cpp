#include "compiler/rules.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>

#include "compiler/calls.h"
#include "compiler/messages.h"

using namespace llvm;

namespace {

class CallChecker {
 public:
  SmallPtrSet<const Function *, 32> reached;

  void visit(const Function &function) {
    if (!reached.insert(&function).second) return;
    callers.insert(&function);
    for (const Instruction &instruction : instructions(function)) {
      const auto *call = dyn_cast<CallBase>(&instruction);
      if (!call) continue;
      if (call->isInlineAsm()) refuse_at(*call, "inline assembly is not portable OpenCL C");
      const Function *callee = call->getCalledFunction();
      if (!callee) refuse_at(*call, "this call does not match the function's definition");
      if (callers.contains(callee)) {
        refuse_at(*call, "'" + name_in_source(*callee) + "' is recursive, which OpenCL C forbids");
      }
      visit(*callee);
    }
    callers.erase(&function);
  }

 private:
  SmallPtrSet<const Function *, 32> callers;
};

bool is_safe_divisor(const Value *divisor, bool is_signed) {
  const auto *constant = dyn_cast<Constant>(divisor);
  if (constant && constant->getType()->isVectorTy()) constant = constant->getSplatValue();
  const auto *number = dyn_cast_or_null<ConstantInt>(constant);
  return number && !number->isZero() && !(is_signed && number->isMinusOne());
}

// The new divisor depends only on the old, so that it is the same for work-items whenever that is.
void guard_division(Instruction &division, bool is_signed) {
  division.dropPoisonGeneratingFlags();
  if (is_safe_divisor(division.getOperand(1), is_signed)) return;
  IRBuilder<> builder(&division);
  Type *type = division.getType();
  Value *divisor = builder.CreateFreeze(division.getOperand(1));
  Value *traps = builder.CreateIsNull(divisor);
  if (is_signed) {
    Value *negates = builder.CreateICmpEQ(divisor, Constant::getAllOnesValue(type));
    if (division.getOpcode() == Instruction::SDiv) {
      Value *negated = builder.CreateNeg(division.getOperand(0));
      auto *result =
          SelectInst::Create(negates, negated, negated, "", std::next(division.getIterator()));
      division.replaceAllUsesWith(result);
      result->setFalseValue(&division);
    }
    traps = builder.CreateOr(traps, negates);
  }
  division.setOperand(1, builder.CreateSelect(traps, ConstantInt::get(type, 1), divisor));
}

void freeze(Instruction &value) {
  auto *frozen = new FreezeInst(&value, "", std::next(value.getIterator()));
  value.replaceUsesWithIf(frozen, [&](Use &use) { return use.getUser() != frozen; });
}

bool may_synchronise(const Instruction &instruction) {
  const auto *call = dyn_cast<CallBase>(&instruction);
  if (!call) return instruction.isAtomic();
  const Function *callee = call->getCalledFunction();
  return (!callee || callee->isDeclaration()) && call->isConvergent() && call->mayWriteToMemory() &&
         !call->onlyAccessesInaccessibleMemory();
}

} // namespace

void check_program(Program &program) {
  Module &module = *program.module;
  CallChecker checker;
  SmallPtrSet<const GlobalValue *, 8> kernels;
  for (const Kernel &kernel : program.kernels) {
    Function *function = module.getFunction(kernel.name);
    if (!function) refuse("kernel '" + kernel.name + "' must not be overloadable or inline");
    function->setLinkage(GlobalValue::ExternalLinkage);
    kernels.insert(function);
    checker.visit(*function);
  }
  for (Function &function : module) {
    if (!checker.reached.contains(&function)) function.deleteBody();
  }
  for (GlobalObject &object : module.global_objects()) {
    if (object.isDeclaration() || kernels.contains(&object)) continue;
    if (object.getName().starts_with("llvm.")) continue;
    object.setLinkage(GlobalValue::InternalLinkage);
    object.setComdat(nullptr);
    object.setName(USER_PREFIX + object.getName());
  }
}

void define_arithmetic(Module &module) {
  for (Function &function : module) {
    for (Instruction &instruction : make_early_inc_range(instructions(function))) {
      unsigned opcode = instruction.getOpcode();
      if (instruction.isIntDivRem()) {
        guard_division(instruction, opcode == Instruction::SDiv || opcode == Instruction::SRem);
      } else if (opcode == Instruction::FPToSI || opcode == Instruction::FPToUI) {
        freeze(instruction);
      }
    }
  }
}

void weaken_restrict(Module &module) {
  for (Function *function : functions_that_reach(module, may_synchronise)) {
    for (Argument &argument : function->args()) {
      if (!argument.hasStructRetAttr()) argument.removeAttr(Attribute::NoAlias);
    }
  }
}
