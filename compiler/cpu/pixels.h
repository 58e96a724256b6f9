// Reading and writing pixels in vectors.
//
// An image's format is known only at run time, and the code for all of them is too long to inline
// at each access. So the functions of builtins/pixels.h stay calls, and each has a second form.
#pragma once

#include "compiler/cpu/lanes.h"

bool reads_pixels(const llvm::Function &function);

// Whether it is a call that has such a form, or takes a channel from one.
bool is_pixel_access(const llvm::Instruction &instruction, const Convergence &flow);

void widen_pixel_access(llvm::Instruction &access, llvm::Value *mask, Lanes &lanes);

// Defines the second forms, if any region calls them.
void link_pixel_vectors(const Build &build);
