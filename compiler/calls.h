// Questions about who calls whom.
#pragma once

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

// Those that have such an instruction, and all that call them.
llvm::SetVector<llvm::Function *> functions_that_reach(
    llvm::Module &module, llvm::function_ref<bool(const llvm::Instruction &)> test);

// The kernel, and all that it calls.
llvm::SetVector<const llvm::Function *> functions_called_by(const llvm::Function &kernel);

// For the pass always-inline, whatever the program has asked for.
void force_inlining(llvm::Function &function);

// A list, so that the function may change meanwhile.
template <class Kind>
llvm::SmallVector<Kind *> all_of_kind(llvm::Function &function) {
  llvm::SmallVector<Kind *> found;
  for (llvm::Instruction &instruction : llvm::instructions(function)) {
    if (auto *each = llvm::dyn_cast<Kind>(&instruction)) found.push_back(each);
  }
  return found;
}

// None if the module has no function of that name.
llvm::SmallVector<llvm::CallInst *> calls_to(llvm::Module &module, llvm::StringRef name);

// Puts what `make` gives, with a builder that stands at the call, in the place of each of them.
using CallReplacer = llvm::function_ref<llvm::Value *(llvm::IRBuilder<> &, llvm::CallInst &)>;
void replace_calls(llvm::Module &module, llvm::StringRef name, CallReplacer make);
void answer_calls(llvm::Module &module, llvm::StringRef name, uint64_t answer);

// Declares the function, if the module lacks it, with the types of these values.
llvm::CallInst *create_call(llvm::IRBuilderBase &builder, const llvm::Twine &name,
                            llvm::Type *result, llvm::ArrayRef<llvm::Value *> values = {});

bool is_call_to(const llvm::Value &value, llvm::StringRef name);

// To any function whose name starts so, as the many forms of an intrinsic do.
bool is_call_to_family(const llvm::Value &value, llvm::StringRef start);

// For messages. A built-in has the types of its parameters too.
std::string name_in_source(const llvm::GlobalValue &global);
