// Where a work-item is, and how it meets others. A work-group is a block, unless the grid is flat,
// and a sub-group is a warp.
#include "compiler/builtins/cuda/nvvm.h"
#include "compiler/builtins/primitives.h"
#include "compiler/builtins/types.h"
#include "formats/cuda_geometry.h"

// The kernel's last parameter.
const struct cuda_geometry *__anydev_geometry(void);

// Its `flat_dims`, as in formats/cuda_code.h. It is a constant, so a kernel pays only for the flat
// grids that it can be given.
uint __anydev_flat_dims(void);

// An index that is not a constant would make each thread copy the geometry.
#define PICK(dimension, x, y, z, otherwise) \
  (dimension == 0 ? x : dimension == 1 ? y : dimension == 2 ? z : otherwise)
#define FROM_GEOMETRY(field, dimension, otherwise)                              \
  PICK(dimension, __anydev_geometry()->field[0], __anydev_geometry()->field[1], \
       __anydev_geometry()->field[2], otherwise)

#define REGISTER(name, otherwise)                                          \
  uint name##_x(void) NVVM("read.ptx.sreg." #name ".x");                   \
  uint name##_y(void) NVVM("read.ptx.sreg." #name ".y");                   \
  uint name##_z(void) NVVM("read.ptx.sreg." #name ".z");                   \
  static uint name(uint dimension) {                                       \
    return PICK(dimension, name##_x(), name##_y(), name##_z(), otherwise); \
  }

REGISTER(tid, 0)
REGISTER(ntid, 1)
REGISTER(ctaid, 0)
REGISTER(nctaid, 1)

// ---- A thread's place in its grid

static bool is_flat(void) {
  return __anydev_flat_dims() && __anydev_geometry()->last_thread != CUDA_NOT_FLAT;
}

static uint thread_index(uint dimension) {
  return ctaid(dimension) * ntid(dimension) + tid(dimension);
}

static uint divide(uint number, struct cuda_reciprocal by) {
  return __anydev_flat_dims() > 1 ? (uint)((ulong)number * by.multiplier >> by.shift) : 0;
}

// From the grid's first work-item. Unless the grid is flat, both quotients are 0.
static uint item_index(uint dimension) {
  const struct cuda_geometry *geometry = __anydev_geometry();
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

uint nvvm_lane(void) NVVM("read.ptx.sreg.laneid");
uint nvvm_active_lanes(void) NVVM("activemask");
uint nvvm_ballot(uint lanes, bool vote) NVVM("vote.ballot.sync");

OVERLOAD uint get_max_sub_group_size(void) {
  return WARP_SIZE;
}

OVERLOAD uint get_num_sub_groups(void) {
  return ((uint)work_group_size() + WARP_SIZE - 1) / WARP_SIZE;
}

OVERLOAD uint get_enqueued_num_sub_groups(void) {
  return get_num_sub_groups();
}

OVERLOAD uint get_sub_group_id(void) {
  return (uint)get_local_linear_id() / WARP_SIZE;
}

OVERLOAD uint get_sub_group_local_id(void) {
  return nvvm_lane();
}

OVERLOAD uint get_sub_group_size(void) {
  return min((uint)work_group_size() - get_sub_group_id() * WARP_SIZE, WARP_SIZE);
}

// In PTX for cards before sm_70, the lanes of a warp meet again after each branch, on newer cards
// too. So the active ones are all that make the call.
uint __anydev_shuffle(uint value, uint lane) {
  return nvvm_shuffle(nvvm_active_lanes(), value, lane, WARP_SIZE - 1);
}

uint __anydev_ballot(bool vote) {
  return nvvm_ballot(nvvm_active_lanes(), vote);
}

// ---- Generic pointers

bool nvvm_is_shared(const void *pointer) NVVM("isspacep.shared");
bool nvvm_is_local(const void *pointer) NVVM("isspacep.local");

bool __anydev_is_local(const void *pointer) {
  return nvvm_is_shared(pointer);
}

bool __anydev_is_private(const void *pointer) {
  return nvvm_is_local(pointer);
}
