// Where a work-item is, and how it meets others. A sub-group is a warp.
#include "compiler/builtins/cuda/nvvm.h"
#include "formats/grid_geometry.h"

// The kernel's last parameter.
const struct grid_geometry *__anydev_geometry(void);

#include "compiler/builtins/gpu/work_item.h"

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

// ---- Sub-groups

uint nvvm_lane(void) NVVM("read.ptx.sreg.laneid");
uint nvvm_active_lanes(void) NVVM("activemask");
uint nvvm_ballot(uint lanes, bool vote) NVVM("vote.ballot.sync");

OVERLOAD uint get_max_sub_group_size(void) {
  return WARP_SIZE;
}

OVERLOAD uint get_sub_group_local_id(void) {
  return nvvm_lane();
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
