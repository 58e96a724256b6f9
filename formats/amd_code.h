// The form in which the HIP plugin loads and saves a program, and the code of the targets `gfx...`.
#pragma once

#include "anydev/anydev.h"
#include "base/buffer.h"
#include "formats/amd_geometry.h"

// Each processor that has a target, with the target for its whole family, and whether a bundle has
// its own unless it is told otherwise.
// clang-format off
#define AMD_PROCESSORS(X) \
  X("gfx908", NULL, false) X("gfx90a", NULL, true) X("gfx942", NULL, true) X("gfx950", NULL, true) \
  X("gfx1030", AMD_RDNA_2, false) X("gfx1031", AMD_RDNA_2, false) X("gfx1032", AMD_RDNA_2, false) \
  X("gfx1033", AMD_RDNA_2, false) X("gfx1034", AMD_RDNA_2, false) X("gfx1035", AMD_RDNA_2, false) \
  X("gfx1036", AMD_RDNA_2, false) \
  X("gfx1100", AMD_RDNA_3, false) X("gfx1101", AMD_RDNA_3, false) X("gfx1102", AMD_RDNA_3, false) \
  X("gfx1103", AMD_RDNA_3, false) X("gfx1150", AMD_RDNA_3, false) X("gfx1151", AMD_RDNA_3, false) \
  X("gfx1152", AMD_RDNA_3, false) X("gfx1153", AMD_RDNA_3, false) \
  X("gfx1200", AMD_RDNA_4, false) X("gfx1201", AMD_RDNA_4, false)
// clang-format on
#define AMD_RDNA_2 "gfx10-3-generic"
#define AMD_RDNA_3 "gfx11-generic"
#define AMD_RDNA_4 "gfx12-generic"

struct amd_code {
  const char *target;
  struct slice kernels;
  struct slice object; // a shared library, whose constants lie in the file as they do in memory
};

// Its entry's last parameter is an amd_geometry.
struct amd_kernel {
  const char *name, *symbol;
  size_t required_group[3];
  size_t flat_dims; // a range with up to this many dimensions may be a flat grid
  bool prints;
  size_t param_count;
  anydev_param params[ANYDEV_MAX_ARGS];
};

void amd_code_write(const struct amd_code *code, struct buffer *binary);
void amd_code_write_kernel(const struct amd_kernel *kernel, struct buffer *kernels);

// Returns NULL, or what is wrong, to follow the words "the saved program". The parts point into
// `binary`, and are not aligned.
const char *amd_code_read(struct slice binary, struct amd_code *code);

// Takes one kernel off the front of the code's `kernels`, or returns false if that is damaged.
bool amd_code_read_kernel(struct amd_code *code, struct amd_kernel *kernel);
