// What a kernel on Vulkan is given. This file is both C and OpenCL C.
#pragma once

#include "formats/grid_geometry.h"

// A launch's block starts with this, and the kernel's arguments follow. Addresses are the device's.
struct vulkan_block {
  struct grid_geometry geometry;
  __UINT64_TYPE__ constants; // the program's
  __UINT64_TYPE__ prints;    // see formats/prints.h; 0 unless the kernel prints
  __UINT64_TYPE__ fault;     // a word, which a kernel sets if the driver has cut its loops short
};

enum {
  VULKAN_PUSHED_WORDS = 32, // the least that a device has
  VULKAN_MAX_BLOCK_BYTES = 4224,
  VULKAN_LOCAL_START = 128, // the address of local memory, which is also an argument's alignment
};

// The ids of the specialisation constants. A group always lies along x, whatever the kernel is
// told.
#define VULKAN_SETTINGS(X)                                              \
  X(group_x)                                                            \
  X(group_y)                                                            \
  X(group_z)                                                            \
  X(group_size)                                                         \
  X(local_words)                                                        \
  X(sub_group_size)                                                     \
  X(is_known_to_fuse)  /* the driver's multiply-add rounds only once */ \
  X(leaves_loops_late) /* see compiler/vulkan/structure.cpp */          \
  X(loads_unasked)     /* see compiler/vulkan/memory.cpp */             \
  X(may_cut_loops)     /* it ends all loops after some number of turns */
#define VULKAN_SETTING_ID(name) VULKAN_##name,
enum { VULKAN_SETTINGS(VULKAN_SETTING_ID) VULKAN_SETTING_COUNT };
