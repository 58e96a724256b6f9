#include "compiler/calls.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/InstIterator.h>

using namespace llvm;

SetVector<Function *> functions_that_reach(Module &module,
                                           function_ref<bool(const Instruction &)> test) {
  SetVector<Function *> found;
  for (Function &function : module) {
    if (any_of(instructions(function), test)) found.insert(&function);
  }
  for (size_t i = 0; i < found.size(); i++) {
    for (User *user : found[i]->users()) {
      if (auto *call = dyn_cast<CallBase>(user)) found.insert(call->getFunction());
    }
  }
  return found;
}

SmallVector<CallInst *> calls_to(Module &module, StringRef name) {
  Function *function = module.getFunction(name);
  if (!function) return {};
  return map_to_vector(function->users(), [](User *user) { return cast<CallInst>(user); });
}

void replace_calls(Module &module, StringRef name, CallReplacer make) {
  for (CallInst *call : calls_to(module, name)) {
    IRBuilder<> builder(call);
    call->replaceAllUsesWith(make(builder, *call));
    call->eraseFromParent();
  }
}

void answer_calls(Module &module, StringRef name, uint64_t answer) {
  replace_calls(module, name, [&](IRBuilder<> &, CallInst &call) {
    return ConstantInt::get(call.getType(), answer);
  });
}

CallInst *create_call(IRBuilderBase &builder, const Twine &name, Type *result,
                      ArrayRef<Value *> values) {
  SmallVector<Type *> types(map_range(values, [](Value *value) { return value->getType(); }));
  Module &module = *builder.GetInsertBlock()->getModule();
  return builder.CreateCall(
      module.getOrInsertFunction(name.str(), FunctionType::get(result, types, false)), values);
}

bool is_call_to(const Value &value, StringRef name) {
  const auto *call = dyn_cast<CallInst>(&value);
  return call && call->getCalledOperand()->getName() == name;
}

bool is_call_to_family(const Value &value, StringRef start) {
  const auto *call = dyn_cast<CallInst>(&value);
  return call && call->getCalledOperand()->getName().starts_with(start);
}

std::string name_in_source(const GlobalValue &global) {
  StringRef name = global.getName();
  name.consume_front("__clang_ocl_kern_imp_"); // the body of a kernel, which others may call
  return demangle(name);
}

SetVector<const Function *> functions_called_by(const Function &kernel) {
  SetVector<const Function *> found;
  found.insert(&kernel);
  for (size_t i = 0; i < found.size(); i++) {
    for (const Instruction &instruction : instructions(*found[i])) {
      if (const auto *call = dyn_cast<CallInst>(&instruction)) {
        found.insert(call->getCalledFunction());
      }
    }
  }
  return found;
}

void force_inlining(Function &function) {
  function.removeFnAttr(Attribute::NoInline);
  function.addFnAttr(Attribute::AlwaysInline);
  for (User *user : function.users()) {
    if (auto *call = dyn_cast<CallInst>(user)) call->removeFnAttr(Attribute::NoInline);
  }
}
