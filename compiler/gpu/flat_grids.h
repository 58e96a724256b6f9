// Which kernels can run as the flat grids of formats/grid_geometry.h.
#pragma once

#include "compiler/gpu/card.h"
#include "compiler/program.h"

// The kernel's `flat_dims`. The work-item functions are inlined in its entry.
unsigned count_flat_dims(const Kernel &kernel, const llvm::Function &entry, const Card &card);

// Has an entry start with the built-in __anydev_is_spare, and returns the builder's place for the
// other threads.
llvm::Instruction *end_spare_threads(llvm::Function &entry);
