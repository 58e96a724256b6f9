// The function that the plugin calls: loops over groups, regions and work-items.
#pragma once

#include "compiler/cpu/regions.h"
#include "formats/cpu_module.h"

struct Entry {
  const Kernel *kernel;
  llvm::Function *function; // an anydev_host_function
  module_groups groups;
  uint64_t local_bytes;
};

module_groups find_need_for_groups(const Body &body, const Layout &layout);

// The regions are left to be inlined. Without groups, it runs its whole share as one.
llvm::Function *create_entry(const Body &body, const Layout &layout, const Regions &regions,
                             bool has_groups);

// An entry that calls the first of these if each work-item is a group.
llvm::Function *choose_entry(llvm::Function &for_lone_groups, llvm::Function &otherwise);
