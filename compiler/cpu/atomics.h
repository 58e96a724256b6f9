// The final form of atomic operations on the CPU.
#pragma once

#include <llvm/IR/Module.h>

// For when no work-items run side by side any more. Those on local memory become ordinary ones, as
// a work-group runs on one thread, and the rest are made to work at any address.
void lower_atomics(llvm::Module &module);
