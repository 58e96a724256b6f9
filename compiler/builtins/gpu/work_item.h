// Where a work-item is on a GPU. A work-group is a block, unless the grid is flat.
//
// The target's file first declares __anydev_geometry. Afterwards it defines the functions below,
// get_max_sub_group_size and get_sub_group_local_id.
#pragma once

#include "compiler/builtins/primitives.h"
#include "compiler/builtins/types.h"

// A thread's place in its block and a block's size, and the same for a block in its grid.
static uint tid(uint dimension);
static uint ntid(uint dimension);
static uint ctaid(uint dimension);
static uint nctaid(uint dimension);

// The most dimensions of a range that may be a flat grid. It is a constant, so a kernel pays only
// for the flat grids that it can be given.
uint __anydev_flat_dims(void);

// An index that is not a constant would make each thread copy the geometry.
#define PICK(dimension, x, y, z, otherwise) \
  (dimension == 0 ? x : dimension == 1 ? y : dimension == 2 ? z : otherwise)
#define FROM_GEOMETRY(field, dimension, otherwise)                              \
  PICK(dimension, __anydev_geometry()->field[0], __anydev_geometry()->field[1], \
       __anydev_geometry()->field[2], otherwise)

// ---- A thread's place in its grid

static bool is_flat(void) {
  return __anydev_flat_dims() && __anydev_geometry()->last_thread != GRID_NOT_FLAT;
}

static uint thread_index(uint dimension) {
  return ctaid(dimension) * ntid(dimension) + tid(dimension);
}

bool __anydev_is_spare(void) {
  return __anydev_flat_dims() && thread_index(0) > __anydev_geometry()->last_thread;
}

static uint divide(uint number, struct grid_reciprocal by) {
  return __anydev_flat_dims() > 1 ? (uint)((ulong)number * by.multiplier >> by.shift) : 0;
}

// From the grid's first work-item. Unless the grid is flat, both quotients are 0.
static uint item_index(uint dimension) {
  const struct grid_geometry *geometry = __anydev_geometry();
  uint rows = divide(thread_index(0), geometry->width);
  uint planes = divide(rows, geometry->height);
  return thread_index(dimension) + PICK(dimension, -rows * (uint)geometry->global_size[0],
                                        rows - planes * (uint)geometry->global_size[1], planes, 0);
}

// ---- The range

OVERLOAD uint get_work_dim(void) {
  return __anydev_geometry()->dims;
}

OVERLOAD size_t get_global_size(uint dimension) {
  return FROM_GEOMETRY(global_size, dimension, 1);
}

OVERLOAD size_t get_local_size(uint dimension) {
  return is_flat() ? 1 : ntid(dimension);
}

OVERLOAD size_t get_enqueued_local_size(uint dimension) {
  return get_local_size(dimension);
}

OVERLOAD size_t get_global_offset(uint dimension) {
  size_t earlier = FROM_GEOMETRY(first_group, dimension, 0) * get_local_size(dimension);
  return FROM_GEOMETRY(first_id, dimension, 0) - earlier;
}

// Dividing is slow, and nearly every range is one grid.
OVERLOAD size_t get_num_groups(uint dimension) {
  size_t size = get_global_size(dimension);
  if (is_flat()) return size;
  if ((size_t)nctaid(dimension) * ntid(dimension) == size) return nctaid(dimension);
  return size / ntid(dimension);
}

OVERLOAD size_t get_group_id(uint dimension) {
  uint index = is_flat() ? item_index(dimension) : ctaid(dimension);
  return FROM_GEOMETRY(first_group, dimension, 0) + index;
}

OVERLOAD size_t get_local_id(uint dimension) {
  return is_flat() ? 0 : tid(dimension);
}

OVERLOAD size_t get_global_id(uint dimension) {
  return FROM_GEOMETRY(first_id, dimension, 0) + item_index(dimension);
}

OVERLOAD size_t get_local_linear_id(void) {
  return is_flat() ? 0 : (tid(2) * ntid(1) + tid(1)) * ntid(0) + tid(0);
}

static size_t from_offset(uint dimension) {
  return get_global_id(dimension) - get_global_offset(dimension);
}

OVERLOAD size_t get_global_linear_id(void) {
  size_t row = from_offset(2) * get_global_size(1) + from_offset(1);
  return row * get_global_size(0) + from_offset(0);
}

// ---- Sub-groups

OVERLOAD uint get_num_sub_groups(void) {
  return ((uint)work_group_size() + get_max_sub_group_size() - 1) / get_max_sub_group_size();
}

OVERLOAD uint get_enqueued_num_sub_groups(void) {
  return get_num_sub_groups();
}

OVERLOAD uint get_sub_group_id(void) {
  return (uint)get_local_linear_id() / get_max_sub_group_size();
}

OVERLOAD uint get_sub_group_size(void) {
  return min((uint)work_group_size() - get_sub_group_id() * get_max_sub_group_size(),
             get_max_sub_group_size());
}
