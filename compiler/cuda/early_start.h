// Lets a kernel start while the one before it ends, as formats/cuda_code.h describes.
#pragma once

#include <llvm/IR/Module.h>

// Comes after the optimiser, so that as much as possible is done before the wait.
void mark_early_starts(llvm::Module &module);
