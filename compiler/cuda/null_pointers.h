// The null pointer to local memory. clang takes it to be 0 when it clears a struct, and otherwise a
// cast of the generic one. On a card these differ, and 0 may be the address of a variable.
#pragma once

#include <llvm/IR/Module.h>

// Makes it 0 throughout. Returns false, having done nothing, if the program never names it.
bool make_local_null_zero(llvm::Module &module);

// Comes after the optimiser, which would drop what this adds.
void keep_local_memory_off_zero(llvm::Module &module);
