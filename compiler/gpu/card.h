// What differs between the GPUs whose drivers launch a grid with a list of parameters.
#pragma once

#include <llvm/ADT/StringRef.h>

struct Card {
  llvm::StringRef name, local_advice; // for messages
  uint64_t max_local_bytes, max_private_bytes;
  size_t geometry_bytes; // of an entry's last parameter, which starts with a grid_geometry

  // The intrinsics that give a thread's lane, and its block's place in y and z.
  llvm::StringRef lane, block_y, block_z;
};
