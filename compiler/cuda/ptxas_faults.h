// Valid PTX that NVIDIA's assembler gets wrong, as seen with CUDA 13.0. LLVM chooses these
// instructions after its last pass that we can add to, so they are changed in its text.
#pragma once

#include <llvm/ADT/StringRef.h>

#include <string>

std::string avoid_ptxas_faults(llvm::StringRef ptx);
