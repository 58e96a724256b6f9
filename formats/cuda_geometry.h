// The last parameter of an OpenCL C kernel on CUDA. This file is both C and OpenCL C.
#pragma once

// A work-group is a block. A range with more groups than a grid can hold takes several grids, each
// told where it starts.
struct cuda_geometry {
  __UINT64_TYPE__ global_size[3];
  __UINT64_TYPE__ first_group[3];
  __UINT32_TYPE__ dims;
  __UINT32_TYPE__ unused;
};
