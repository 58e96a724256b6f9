// The functions that a shader calls and does not define: those of builtins/vulkan/primitives.h, and
// LLVM's own.
#pragma once

#include <llvm/IR/Instructions.h>

#include "compiler/vulkan/values.h"

// Gives nothing for a function that it does not know.
std::optional<Parts> write_primitive(Spirv &code, const llvm::CallInst &call,
                                     llvm::ArrayRef<Scalar> arguments);
