// Questions about who calls whom.
#pragma once

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

// Those that have such an instruction, and all that call them.
llvm::SetVector<llvm::Function *> functions_that_reach(
    llvm::Module &module, llvm::function_ref<bool(const llvm::Instruction &)> test);

// None if the module has no function of that name.
llvm::SmallVector<llvm::CallInst *> calls_to(llvm::Module &module, llvm::StringRef name);

bool is_call_to(const llvm::Value &value, llvm::StringRef name);

// To any function whose name starts so, as the many forms of an intrinsic do.
bool is_call_to_family(const llvm::Value &value, llvm::StringRef start);

// For messages. A built-in has the types of its parameters too.
std::string name_in_source(const llvm::GlobalValue &global);
