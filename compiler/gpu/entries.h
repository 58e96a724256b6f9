// The functions that a driver launches, as formats/grid_geometry.h describes them.
#pragma once

#include "compiler/gpu/card.h"
#include "compiler/target.h"

struct GridEntry {
  const Kernel *kernel;
  llvm::Function *function; // for the target to mark as a kernel. A struct is passed `byval`
  unsigned flat_dims;
};

// Assemblers take fewer characters in a name than OpenCL C does, and reserve some names.
std::string entry_symbol(const Kernel &kernel);

// Gives each kernel an entry that calls it, and lowers __anydev_geometry and __anydev_flat_dims.
std::vector<GridEntry> create_entries(const Build &build, const Card &card);

// Lets the card take denormal floats for zero, if the options allow.
void relax_denormals(const Build &build);
