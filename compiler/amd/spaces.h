// On AMD's cards, a pointer to local or private memory has 32 bits and its null is not 0, but the
// front end has laid out every struct with 64. So all such pointers become generic, and the
// optimiser finds again where most of them point.
#pragma once

#include <llvm/IR/Module.h>

// Afterwards the module suits only AMD's data layout.
void make_pointers_generic(llvm::Module &module);
