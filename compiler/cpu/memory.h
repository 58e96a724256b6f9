// Where a kernel's variables are. None is on the stack, whose size is not ours to choose.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include "compiler/cpu/body.h"

constexpr unsigned MAX_LANES = 16;

// The memory that a thread obtains for a kernel: a part of fixed size, and then the private memory
// of as many work-items as are under way at once.
struct Layout {
  uint64_t local_bytes = 0; // of the variables, without the gaps between them
  uint64_t fixed_bytes = 0;
  uint64_t private_bytes = 0; // of one work-item
  llvm::Align alignment{64};
  bool has_barriers = false; // so that all of a group's work-items are under way, not one vector

  // Returns the offset of the room, in the fixed part.
  uint64_t reserve(uint64_t size, llvm::Align wanted);
};

// Moves the local and private variables there, and refuses a kernel that has too many.
Layout lay_out_memory(const Body &body);

// Whether the address is certain to be in local memory.
bool points_to_local(const llvm::Value *pointer);
