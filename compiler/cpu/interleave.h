// Interleaving work-items' copies of a private array, so that a vector of work-items finds an
// element of theirs side by side.
#pragma once

#include <llvm/IR/Instructions.h>

// The size of an element, if the array is small and is only ever read and written an element at a
// time. Otherwise 0.
uint64_t interleavable_element(llvm::AllocaInst &array);

// Moves the first element to `start`, and spreads the others `count` times as far apart.
void interleave(llvm::AllocaInst &array, llvm::Value *start, uint64_t count);
