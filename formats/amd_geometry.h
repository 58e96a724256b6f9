// What a kernel on an AMD card is given after its own parameters. This file is both C and OpenCL C.
#pragma once

#include "formats/grid_geometry.h"

struct amd_geometry {
  struct grid_geometry grid;

  // For a kernel that prints, the address of the words in formats/prints.h. In one more, it leaves
  // the address at which its code object starts.
  __UINT64_TYPE__ prints;
};
