// The functions that the driver launches, as formats/cuda_code.h describes them.
#pragma once

#include "compiler/program.h"

// PTX takes fewer characters in a name than OpenCL C does, and reserves some names.
std::string entry_symbol(const Kernel &kernel);

// Gives each kernel an entry that calls it, and lowers __anydev_geometry and __anydev_flat_dims.
// Returns the latter for each kernel.
std::vector<unsigned> create_entries(const struct Build &build);
