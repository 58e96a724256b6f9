#include "compiler/images.h"

#include <llvm/IR/IRBuilder.h>

#include "compiler/calls.h"
#include "compiler/rules.h"

using namespace llvm;

namespace {

bool is_opaque(const Param &param) {
  return param.kind == ANYDEV_ARG_IMAGE || param.kind == ANYDEV_ARG_SAMPLER;
}

void retype(Function &old, const Kernel &kernel) {
  IRBuilder<> builder(&old.getEntryBlock().front());
  SmallVector<Type *> types(old.getFunctionType()->params());
  for (auto [type, param] : zip(types, kernel.params)) {
    if (param.kind == ANYDEV_ARG_IMAGE) type = builder.getPtrTy(GENERIC_SPACE);
    if (param.kind == ANYDEV_ARG_SAMPLER) type = builder.getInt32Ty();
  }
  Function *function = Function::Create(FunctionType::get(old.getReturnType(), types, false),
                                        old.getLinkage(), "", old.getParent());
  function->takeName(&old);
  function->copyAttributesFrom(&old);
  function->copyMetadata(&old, 0);
  function->splice(function->end(), &old);
  builder.SetInsertPointPastAllocas(function);
  for (auto [before, given, param] : zip(old.args(), function->args(), kernel.params)) {
    Value *value = &given;
    if (param.kind == ANYDEV_ARG_IMAGE) value = builder.CreatePtrToInt(value, builder.getInt64Ty());
    if (is_opaque(param)) value = builder.CreateIntToPtr(value, before.getType());
    before.replaceAllUsesWith(value);
  }
  old.replaceAllUsesWith(function); // in lists such as llvm.used
  old.eraseFromParent();
}

} // namespace

void lower_image_params(Program &program) {
  for (const Kernel &kernel : program.kernels) {
    if (any_of(kernel.params, is_opaque)) retype(*program.module->getFunction(kernel.name), kernel);
  }
}

SetVector<Function *> sampling_builtins(Module &module) {
  SetVector<Function *> found =
      functions_that_reach(module, [](const Value &each) { return is_call_to(each, READ_PIXEL); });
  found.remove_if([](const Function *function) {
    return !function->hasLocalLinkage() || function->getName().starts_with(USER_PREFIX);
  });
  return found;
}
