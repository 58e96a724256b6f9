// Splitting a body at its barriers. A region runs one work-item from the start or from a barrier,
// until the next barrier or the end. A group runs a region for all its work-items, then the next.
#pragma once

#include "compiler/cpu/memory.h"

struct Region {
  llvm::Function *function;         // with the body's parameters
  llvm::SmallVector<unsigned> next; // regions, of which the one after the last stands for the end
  llvm::Function *vector = nullptr; // see vectorise.h
  unsigned width = 0;
};

struct Regions {
  std::vector<Region> list;

  // Of SHARED_BEFORE and SHARED_AFTER. They start with the number of the next region, in 32 bits.
  uint64_t shared_bytes = 0;

  // If work-items may part ways at barriers, each has such a number instead, in an array at this
  // offset in SCRATCH that has room for MAX_LANES more. The lowest must run next, and a region does
  // nothing for a work-item that waits for another.
  std::optional<uint64_t> waits;
};

// Uses up the body's function.
Regions split_at_barriers(const Build &build, const Body &body, Layout &layout);
