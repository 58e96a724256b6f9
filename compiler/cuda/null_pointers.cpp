#include "compiler/cuda/null_pointers.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>

#include "compiler/program.h"

using namespace llvm;

namespace {

void keep_null(AddrSpaceCastInst &cast) {
  IRBuilder<> builder(&cast);
  Value *source = cast.getPointerOperand();
  cast.replaceAllUsesWith(
      builder.CreateSelect(builder.CreateIsNull(source), Constant::getNullValue(cast.getType()),
                           builder.CreateAddrSpaceCast(source, cast.getType())));
  cast.eraseFromParent();
}

GlobalVariable *create_local_bytes(Module &module, uint64_t size, Align alignment) {
  Type *type = ArrayType::get(Type::getInt8Ty(module.getContext()), size);
  auto *variable =
      new GlobalVariable(module, type, false, GlobalValue::InternalLinkage, UndefValue::get(type),
                         "padded", nullptr, GlobalValue::NotThreadLocal, LOCAL_SPACE);
  variable->setAlignment(alignment);
  return variable;
}

// The assembler may put any variable first.
void pad(GlobalVariable &variable) {
  Module &module = *variable.getParent();
  Align gap = variable.getPointerAlignment(module.getDataLayout());
  uint64_t size = module.getDataLayout().getTypeAllocSize(variable.getValueType());
  IRBuilder<> builder(module.getContext());
  variable.replaceAllUsesWith(builder.CreateConstInBoundsGEP1_64(
      builder.getInt8Ty(), create_local_bytes(module, gap.value() + size, gap), gap.value()));
  variable.eraseFromParent();
}

// Arguments come after the variables, if there are any.
void give_a_variable(Function &entry) {
  IRBuilder<> builder(&*entry.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  builder.CreateStore(builder.getInt8(0), create_local_bytes(*entry.getParent(), 1, Align(1)),
                      /*isVolatile=*/true);
}

} // namespace

bool make_local_null_zero(Module &module) {
  PointerType *local = PointerType::get(module.getContext(), LOCAL_SPACE);
  PointerType *generic = PointerType::get(module.getContext(), GENERIC_SPACE);
  Constant *clangs = ConstantExpr::getAddrSpaceCast(ConstantPointerNull::get(generic), local);
  if (!clangs->isConstantUsed()) return false;
  clangs->replaceAllUsesWith(ConstantPointerNull::get(local));
  for (Function &function : module) {
    for (Instruction &instruction : make_early_inc_range(instructions(function))) {
      auto *cast = dyn_cast<AddrSpaceCastInst>(&instruction);
      if (cast && (cast->getSrcTy() == local || cast->getDestTy() == local)) keep_null(*cast);
    }
  }
  return true;
}

void keep_local_memory_off_zero(Module &module) {
  bool has_arguments = false;
  for (GlobalVariable *variable : to_vector(make_pointer_range(module.globals()))) {
    if (variable->getAddressSpace() != LOCAL_SPACE) continue;
    has_arguments |= variable->isDeclaration();
    if (!variable->isDeclaration()) pad(*variable);
  }
  for (Function &function : module) {
    if (has_arguments && function.getCallingConv() == CallingConv::PTX_Kernel) {
      give_a_variable(function);
    }
  }
}
