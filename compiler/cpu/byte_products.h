// Sums of products of bytes, as in the arithmetic of quantised models.
#pragma once

#include <llvm/IR/Module.h>

// AVX2 has one instruction that multiplies the bytes of sixteen shorts, and adds each pair of
// products. This finds its spelling in whole shorts, which LLVM does not know.
void join_byte_products(llvm::Module &module);
