// What a kernel on a GPU is told about its range. This file is both C and OpenCL C.
#pragma once

// Divides a number below 2^31: multiply it in 64 bits, and shift right. All zero gives 0.
struct grid_reciprocal {
  __UINT32_TYPE__ multiplier;
  __UINT32_TYPE__ shift;
};

// A range that one grid cannot hold takes several, each told where it starts. A grid has at most
// 2^32 threads in a dimension, and is one of two kinds:
//
// - Each block is a work-group.
// - It is flat. Its threads all lie along x, and take the work-items row after row. Those after
//   `last_thread` end at once, so its blocks need not divide anything. Each work-item is told that
//   it is a group of its own.
struct grid_geometry {
  __UINT64_TYPE__ global_size[3];
  __UINT64_TYPE__ first_group[3];
  __UINT32_TYPE__ dims;
  __UINT32_TYPE__ last_thread; // GRID_NOT_FLAT, or below 2^31

  // Version 1 of formats/cuda_code.h ends here, and has neither an offset nor flat grids.
  __UINT64_TYPE__ first_id[3];          // the offset included
  struct grid_reciprocal width, height; // of the range; zero unless a flat grid wraps around it
};

#define GRID_NOT_FLAT 0xffffffffU

// On CUDA and HIP, an entry takes its kernel's parameters, and then the geometry. In place of a
// pointer to local memory it takes a uint32_t: an offset into the dynamic shared memory.
enum { GRID_LOCAL_ALIGNMENT = 128 }; // of those offsets
