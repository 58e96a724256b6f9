// Where a work-item is, and how it meets others. A sub-group has 32 lanes, which is a wave on RDNA
// and half of one on CDNA.
#include "compiler/builtins/amd/primitives.h"
#include "compiler/builtins/gpu/prints.h"
#include "formats/amd_geometry.h"

// The kernel's last parameter.
const struct grid_geometry *__anydev_geometry(void);

#include "compiler/builtins/gpu/work_item.h"

#define REGISTER(name, theirs)                                     \
  uint name##_x(void) AMDGCN(theirs ".id.x");                      \
  uint name##_y(void) AMDGCN(theirs ".id.y");                      \
  uint name##_z(void) AMDGCN(theirs ".id.z");                      \
  static uint name(uint dimension) {                               \
    return PICK(dimension, name##_x(), name##_y(), name##_z(), 0); \
  }

REGISTER(tid, "workitem")
REGISTER(ctaid, "workgroup")

static uint ntid(uint dimension) {
  const ushort *block = __anydev_dispatch()->block;
  return PICK(dimension, block[0], block[1], block[2], 1);
}

static uint nctaid(uint dimension) {
  const uint *grid = __anydev_dispatch()->grid;
  return PICK(dimension, grid[0], grid[1], grid[2], 1) / ntid(dimension);
}

// ---- Sub-groups

enum { LANES = 32 };

uint amdgcn_count_low_lanes(uint mask, uint sum) AMDGCN("mbcnt.lo");
uint amdgcn_count_high_lanes(uint mask, uint sum) AMDGCN("mbcnt.hi");
uint amdgcn_wave_size(void) AMDGCN("wavefrontsize");
uint amdgcn_permute(uint byte, uint value) AMDGCN("ds.bpermute");
ulong amdgcn_ballot(bool vote) AMDGCN("ballot.i64");

static uint lane_in_wave(void) {
  uint low = amdgcn_count_low_lanes(UINT_MAX, 0);
  return amdgcn_wave_size() == LANES ? low : amdgcn_count_high_lanes(UINT_MAX, low);
}

static uint first_lane(void) {
  return lane_in_wave() & LANES;
}

OVERLOAD uint get_max_sub_group_size(void) {
  return LANES;
}

OVERLOAD uint get_sub_group_local_id(void) {
  return lane_in_wave() % LANES;
}

uint __anydev_shuffle(uint value, uint lane) {
  return amdgcn_permute((first_lane() + lane % LANES) * sizeof value, value);
}

uint __anydev_ballot(bool vote) {
  return amdgcn_ballot(vote) >> first_lane();
}

// ---- Generic pointers

bool amdgcn_is_shared(const void *pointer) AMDGCN("is.shared");
bool amdgcn_is_private(const void *pointer) AMDGCN("is.private");

bool __anydev_is_local(const void *pointer) {
  return amdgcn_is_shared(pointer);
}

bool __anydev_is_private(const void *pointer) {
  return amdgcn_is_private(pointer);
}

// ---- printf

global ulong *__anydev_take_print_words(uint count) {
  global ulong *words = (global ulong *)((const struct amd_geometry *)__anydev_geometry())->prints;
  words[PRINT_WORDS] = (ulong)__anydev_own_start();
  return take_print_words(words, count);
}
