// The function that Vulkan runs, which takes a kernel's arguments from its block.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include "compiler/vulkan/shader.h"

// Copies what the kernel needs out of the whole program.
Shader create_shader(const Build &whole, const Kernel &kernel);

// Of the field at `offset`.
llvm::Value *load_from_block(llvm::IRBuilderBase &builder, llvm::Type *type, size_t offset);
