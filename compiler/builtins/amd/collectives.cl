// Reductions and scans.
#include "compiler/builtins/primitives.h"

enum { MOST_SUB_GROUPS = 32 };

static uint shuffle_word(uint value, uint lane) {
  return __anydev_shuffle(value, lane);
}

#include "compiler/builtins/gpu/collectives.h"
