// Work-items for which a region would do nothing but what any other does for the whole group. They
// need not run it.
#pragma once

#include <llvm/IR/Function.h>

// Whether that is true of all but one.
bool is_same_for_all(const llvm::Function &region);

// If it is true from some local id on, as under `if (id < n)`, returns a function with the region's
// parameters that says how many of a row must run. That is at least one. Otherwise null.
llvm::Function *create_row_limit(llvm::Function &region);
