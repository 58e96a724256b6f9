// The 64-bit product of two words, which hashes and random generators take apart again.
#pragma once

#include <llvm/IR/Module.h>

// The optimiser keeps such words in 64 bits, and the back end then multiplies all 64 of them. This
// comes between the two, and restores the card's one instruction.
void narrow_wide_products(llvm::Module &module);
