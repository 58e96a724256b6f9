// Gives every variable an address.
#pragma once

#include <llvm/ADT/StringMap.h>

#include "compiler/vulkan/shader.h"

// The constants of all of a program's kernels, as in formats/vulkan_code.h.
struct Constants {
  std::string bytes;
  std::vector<uint32_t> relocations;
  llvm::StringMap<uint64_t> tables; // the offset of each, by its bytes
};

// Afterwards the module has no variable, on the stack or off it.
void place_variables(Shader &shader, Constants &constants);
