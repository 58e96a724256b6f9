// Reductions and scans.
#include "compiler/builtins/cuda/nvvm.h"

enum { MOST_SUB_GROUPS = 32 };

static uint shuffle_word(uint value, uint lane) {
  return nvvm_shuffle(WHOLE_WARP, value, lane, WARP_SIZE - 1);
}

#include "compiler/builtins/gpu/collectives.h"
