// Where a work-item is, and what goes around a kernel.
#include "compiler/builtins/gpu/prints.h"
#include "compiler/builtins/vulkan/primitives.h"

static const global struct grid_geometry *__anydev_geometry(void) {
  return &__anydev_block()->geometry;
}

#include "compiler/builtins/gpu/work_item.h"

static uint ntid(uint dimension) {
  return PICK(dimension, __anydev_group_x(), __anydev_group_y(), __anydev_group_z(), 1);
}

// The driver knows the sizes, and so does not divide.
static uint tid(uint dimension) {
  uint rows = __anydev_thread() / ntid(0);
  return PICK(dimension, __anydev_thread() % ntid(0), rows % ntid(1), rows / ntid(1), 0);
}

static uint ctaid(uint dimension) {
  return PICK(dimension, __anydev_block_x(), __anydev_block_y(), __anydev_block_z(), 0);
}

static uint nctaid(uint dimension) {
  return PICK(dimension, __anydev_blocks_x(), __anydev_blocks_y(), __anydev_blocks_z(), 1);
}

OVERLOAD uint get_max_sub_group_size(void) {
  return __anydev_sub_group_size();
}

// Drivers fill their sub-groups in order, if a group lies along x.
OVERLOAD uint get_sub_group_local_id(void) {
  return __anydev_thread() % __anydev_sub_group_size();
}

// ---- Around a kernel

// Such a driver lets the loops of a kernel have so many turns between them, and after that ends
// each at its first. So one more loop shows whether that has happened. `dims` hides its length.
void __anydev_check_loops(void) {
  if (!__anydev_may_cut_loops()) return;
  uint length = __anydev_geometry()->dims + 8, trail = 0;
#pragma nounroll
  for (uint turn = 0; turn < length; turn++) {
    trail = trail << 1 | 1;
  }
  if (trail < 0x80) *(global uint *)__anydev_block()->fault = 1;
}

global ulong *__anydev_take_print_words(uint count) {
  return take_print_words((global ulong *)__anydev_block()->prints, count);
}
