// From a range to the grids that a GPU runs, as formats/grid_geometry.h describes them. It is all
// inline, since it shows in the cost of a launch.
#pragma once

#include <string.h>

#include "formats/grid_geometry.h"
#include "plugins/common/host.h"

enum { WARP_SIZE = 32, PREFERRED_BLOCK_SIZE = 256 };
#define MOST_FLAT_ITEMS ((size_t)1 << 31)
#define MOST_BLOCKS_IN_X ((size_t)1 << 22) // of up to 2^10 threads

// Unrolled, so that a launch's sizes can stay in registers.
// NOLINTNEXTLINE(bugprone-macro-parentheses): a declaration
#define EACH_DIMENSION(i) _Pragma("GCC unroll 3") for (int i = 0; (i) < 3; (i)++)

struct grid_limits {
  const size_t *max_block, *max_grid; // of the device
  size_t max_block_size, flat_dims;   // of the kernel
  bool compiles_each_size;            // of block, so that even a small range is better flat
};

struct grids {
  struct grid_limits limits;
  const size_t *offset; // or NULL
  bool is_flat;
  size_t group[3];  // its size, as the kernel sees it
  size_t groups[3]; // in the whole range

  // The current one.
  size_t taken[3]; // groups
  unsigned blocks[3], threads[3];
  struct grid_geometry geometry;
};

// ---- The shape

static inline size_t preferred_block_size(const struct grid_limits *limits) {
  return MIN(PREFERRED_BLOCK_SIZE, limits->max_block_size);
}

// Groups that divide the range may fill no block. Looking for them takes long, too.
static inline bool is_better_flat(const struct grid_limits *limits, const size_t global[3]) {
  size_t dims = global[2] > 1 ? 3 : global[1] > 1 ? 2 : 1;
  return dims <= limits->flat_dims && global[0] % PREFERRED_BLOCK_SIZE != 0 &&
         (limits->compiles_each_size ||
          global[0] * global[1] * global[2] > preferred_block_size(limits));
}

// There are no partial groups, so the size must divide its dimension. Whole warps come first.
static inline size_t choose_extent(size_t global, size_t limit) {
  if (global <= limit) return global;
  for (size_t size = limit - limit % WARP_SIZE; size > 0; size -= WARP_SIZE) {
    if (global % size == 0) return size;
  }
  return largest_divisor(global, limit);
}

static inline void grids_start(struct grids *grids, struct grid_limits limits,
                               const anydev_range *range, const size_t *offset) {
  const size_t *global = range->global;
  size_t room = preferred_block_size(&limits);
  grids->limits = limits;
  grids->offset = offset;
  grids->is_flat = !range->local[0] && is_better_flat(&limits, global);
  EACH_DIMENSION (i) {
    grids->group[i] = 1;
    grids->groups[i] = global[i];
    if (grids->is_flat || global[i] == 1) continue; // divisions show in a launch's cost
    size_t extent = range->local[i];
    if (!extent) {
      extent = choose_extent(global[i], MIN(room, limits.max_block[i]));
      room /= extent;
    }
    grids->group[i] = extent;
    grids->groups[i] /= extent;
  }
  grids->geometry = (struct grid_geometry){.global_size = {global[0], global[1], global[2]},
                                           .dims = range->dims,
                                           .last_thread = GRID_NOT_FLAT};
}

// ---- One grid

static inline void grids_lay_out_groups(struct grids *grids, const size_t groups[3]) {
  EACH_DIMENSION (i) {
    grids->blocks[i] = (unsigned)groups[i];
    grids->threads[i] = (unsigned)grids->group[i];
  }
}

// Rounding up errs by less than 2^bits in 2^(31 + bits), which no number below 2^31 brings to
// light.
static inline struct grid_reciprocal reciprocal_of(size_t divisor) {
  uint32_t bits = divisor > 1 ? 64 - (uint32_t)__builtin_clzll(divisor - 1) : 0;
  return (struct grid_reciprocal){(uint32_t)(((uint64_t)1 << (31 + bits)) / divisor + 1),
                                  31 + bits};
}

static inline void lay_out_flat(struct grids *grids, const size_t items[3]) {
  unsigned last = (unsigned)(items[0] * items[1] * items[2] - 1);
  unsigned threads = (unsigned)preferred_block_size(&grids->limits);
  memcpy(grids->blocks, (unsigned[]){last / threads + 1, 1, 1}, sizeof grids->blocks);
  memcpy(grids->threads, (unsigned[]){threads, 1, 1}, sizeof grids->threads);
  struct grid_geometry *geometry = &grids->geometry;
  geometry->last_thread = last;
  geometry->width = geometry->height = (struct grid_reciprocal){0};
  if (items[1] > 1 || items[2] > 1) geometry->width = reciprocal_of(items[0]);
  if (items[2] > 1) geometry->height = reciprocal_of(items[1]);
}

// The groups that one grid takes. A flat one has whole rows and planes, or part of one.
static inline size_t most_groups(const struct grids *grids, int dimension) {
  const size_t *max_grid = grids->limits.max_grid;
  if (!grids->is_flat) return dimension ? max_grid[dimension] : MIN(max_grid[0], MOST_BLOCKS_IN_X);
  size_t most = MIN(max_grid[0] * preferred_block_size(&grids->limits), MOST_FLAT_ITEMS);
  for (int i = 0; i < dimension; i++) {
    most = MAX(most / grids->groups[i], 1);
  }
  return most;
}

// Fills in the current grid.
static inline void grids_lay_out(struct grids *grids) {
  struct grid_geometry *geometry = &grids->geometry;
  EACH_DIMENSION (i) {
    size_t left = grids->groups[i] - geometry->first_group[i];
    grids->taken[i] = left > 1 ? MIN(left, most_groups(grids, i)) : left;
    geometry->first_id[i] = geometry->first_group[i] * grids->group[i];
    if (grids->offset) geometry->first_id[i] += grids->offset[i];
  }
  if (grids->is_flat) {
    lay_out_flat(grids, grids->taken);
  } else {
    grids_lay_out_groups(grids, grids->taken);
  }
}

// Steps to the next grid, like an odometer. Returns false after the last.
static inline bool grids_advance(struct grids *grids) {
  uint64_t *first = grids->geometry.first_group;
  EACH_DIMENSION (i) {
    first[i] += grids->taken[i];
    if (first[i] < grids->groups[i]) return true;
    first[i] = 0;
  }
  return false;
}
