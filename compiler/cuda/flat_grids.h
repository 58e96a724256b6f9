// Which kernels can run as the flat grids of formats/grid_geometry.h.
#pragma once

#include <llvm/ADT/ArrayRef.h>

#include "compiler/program.h"

// Takes each kernel's entry, in which the work-item functions are inlined, and gives its
// `flat_dims`. Where that is not 0, the entry then starts by ending the spare threads.
std::vector<unsigned> allow_flat_grids(const Program &program,
                                       llvm::ArrayRef<llvm::Function *> entries);
