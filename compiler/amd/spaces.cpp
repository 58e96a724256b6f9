#include "compiler/amd/spaces.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Operator.h>
#include <llvm/Support/AMDGPUAddrSpace.h>
#include <llvm/Transforms/Utils/ValueMapper.h>

#include "compiler/calls.h"
#include "compiler/program.h"

using namespace llvm;

namespace {

// ---- Private memory

// The caller makes the copy, so that every variable is an alloca.
void pass_structs_by_address(CallInst &call) {
  IRBuilder<> first(&call.getFunction()->getEntryBlock().front());
  for (Use &argument : call.args()) {
    unsigned index = argument.getOperandNo();
    if (Type *type = call.getParamByValType(index)) {
      AllocaInst *copy = first.CreateAlloca(type);
      MaybeAlign alignment = call.getParamAlign(index);
      copy->setAlignment(std::max(copy->getAlign(), alignment.valueOrOne()));
      IRBuilder<>(&call).CreateMemCpy(copy, alignment, argument, alignment,
                                      call.getDataLayout().getTypeAllocSize(type));
      argument.set(copy);
    }
    call.removeParamAttr(index, Attribute::ByVal);
    call.removeParamAttr(index, Attribute::StructRet);
  }
}

void move_to_private_space(AllocaInst &variable) {
  IRBuilder<> builder(&variable);
  AllocaInst *moved = builder.CreateAlloca(variable.getAllocatedType(), AMDGPUAS::PRIVATE_ADDRESS,
                                           variable.getArraySize());
  moved->setAlignment(variable.getAlign());
  for (Use &use : make_early_inc_range(variable.uses())) {
    auto *mark = dyn_cast<IntrinsicInst>(use.getUser());
    if (!mark || !mark->isLifetimeStartOrEnd()) continue;
    IRBuilder<>(mark).CreateIntrinsic(mark->getIntrinsicID(), moved->getType(), moved);
    mark->eraseFromParent();
  }
  variable.replaceAllUsesWith(builder.CreateAddrSpaceCast(moved, variable.getType()));
  variable.eraseFromParent();
}

// ---- Local memory

// NOLINTNEXTLINE(misc-multiple-inheritance): LLVM's mapper takes the two apart
struct WithoutLocalPointers final : ValueMapTypeRemapper, ValueMaterializer {
  ValueToValueMapTy known;

  Type *remapType(Type *type) override {
    LLVMContext &context = type->getContext();
    if (type == PointerType::get(context, LOCAL_SPACE))
      return PointerType::get(context, GENERIC_SPACE);
    auto parts = map_to_vector(type->subtypes(), [&](Type *part) { return remapType(part); });
    if (equal(parts, type->subtypes())) return type;
    if (auto *record = dyn_cast<StructType>(type))
      return StructType::get(context, parts, record->isPacked());
    if (type->isArrayTy()) return ArrayType::get(parts[0], type->getArrayNumElements());
    if (type->isVectorTy()) return type->getWithNewType(parts[0]);
    return FunctionType::get(parts[0], ArrayRef(parts).drop_front(), false);
  }

  Value *materialize(Value *value) override {
    Type *type = remapType(value->getType());
    if (auto *variable = dyn_cast<GlobalVariable>(value))
      return ConstantExpr::getPointerCast(variable, type);
    if (!isa<Constant>(value) || !isa<AddrSpaceCastOperator>(value)) return nullptr;
    return ConstantExpr::getPointerCast(remap(cast<Constant>(value)->getOperand(0)), type);
  }

  Constant *remap(Value *constant) {
    return cast<Constant>(MapValue(constant, known, RF_None, this, this));
  }

  // Returns the old one's heir, which has its name and its body.
  Function *retype(Function &old, FunctionType *type) {
    std::string name = old.getName().str();
    old.setName("");
    Function *heir = Function::Create(type, old.getLinkage(), name, old.getParent());
    heir->copyAttributesFrom(&old);
    heir->splice(heir->end(), &old);
    for (auto [before, after] : zip(old.args(), heir->args())) {
      known[&before] = &after;
    }
    return heir;
  }
};

void replace_local_pointers(Module &module) {
  WithoutLocalPointers map;
  SmallVector<Function *> retired;
  for (Function *old : to_vector(make_pointer_range(module))) {
    auto *type = cast<FunctionType>(map.remapType(old->getFunctionType()));
    if (type == old->getFunctionType()) continue;
    Function *heir = map.retype(*old, type);
    map.known[old] = Intrinsic::remangleIntrinsicFunction(heir).value_or(heir);
    retired.push_back(old);
    if (map.known[old] != heir) retired.push_back(heir);
  }
  for (GlobalVariable &variable : module.globals()) {
    if (variable.hasInitializer())
      variable.replaceInitializer(map.remap(variable.getInitializer()));
  }
  for (Function &function : module) {
    for (Instruction &instruction : instructions(function)) {
      RemapInstruction(&instruction, map.known, RF_IgnoreMissingLocals | RF_NoModuleLevelChanges,
                       &map, &map);
    }
  }
  for (Function *function : retired) {
    function->eraseFromParent();
  }
}

} // namespace

void make_pointers_generic(Module &module) {
  for (Function &function : module) {
    for (CallInst *call : all_of_kind<CallInst>(function)) {
      pass_structs_by_address(*call);
    }
  }
  for (Function &function : module) {
    for (Argument &argument : function.args()) {
      argument.removeAttr(Attribute::ByVal);
      argument.removeAttr(Attribute::StructRet);
    }
  }
  replace_local_pointers(module);
  for (Function &function : module) {
    for (AllocaInst *variable : all_of_kind<AllocaInst>(function)) {
      move_to_private_space(*variable);
    }
    for (AddrSpaceCastInst *cast : all_of_kind<AddrSpaceCastInst>(function)) {
      if (cast->getSrcTy() != cast->getDestTy()) continue;
      cast->replaceAllUsesWith(cast->getPointerOperand());
      cast->eraseFromParent();
    }
  }
}
