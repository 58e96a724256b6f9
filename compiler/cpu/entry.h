// The function that the plugin calls: loops over groups, regions and work-items.
#pragma once

#include "compiler/cpu/regions.h"

struct Entry {
  const Kernel *kernel;
  llvm::Function *function; // an anydev_host_function
  bool sees_groups;         // otherwise it runs its whole share as one
  uint64_t local_bytes;
};

bool sees_groups(const Body &body, const Layout &layout);

// The regions are left to be inlined.
Entry create_entry(const Body &body, const Layout &layout, const Regions &regions, bool has_groups);
