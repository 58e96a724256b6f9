// Nests a function's blocks in loops and ifs, as SPIR-V wants them.
//
// A block lies within the one that dominates it, after whatever may lead to it. If more than one
// way leads there, it runs only if a variable says that one was taken. So work-items always meet
// again as soon as they can.
#pragma once

#include <llvm/IR/Function.h>

#include "compiler/vulkan/spirv.h"

// `write_block` leaves out the branch, and returns its condition if it has one. Each loop must have
// one entry, and a value that is used after a loop must come through a phi. Returns the depth of
// the nesting.
unsigned write_structure(Spirv &code, llvm::Function &function,
                         llvm::function_ref<std::optional<Scalar>(llvm::BasicBlock &)> write_block);
