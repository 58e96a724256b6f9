// A kernel as one function, which runs one work-item.
#pragma once

#include "compiler/builtins/cpu/places.h"
#include "compiler/target.h"

constexpr llvm::StringLiteral BARRIER = "__anydev_barrier";

// The function's parameters are the places, and then the kernel's own.
struct Body {
  const Kernel *kernel;
  llvm::Function *function;
  bool prints;
};

// Replaces the program's kernels. Whatever has to do with the work-item's place, with barriers or
// with local or large private memory is inlined into them.
std::vector<Body> create_bodies(const Build &build);

// A copy for launches in which each work-item is a group. It needs no place but the global ones.
Body copy_for_lone_groups(const Body &body);

// Whether neighbours along x differ in this parameter, which they then do by one.
bool counts_items(const llvm::Argument &parameter);

// Whether any work-items of a group may differ in it.
bool differs_in_group(const llvm::Argument &parameter);
