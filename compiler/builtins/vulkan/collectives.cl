// Reductions and scans.
#include "compiler/builtins/primitives.h"

enum { MOST_SUB_GROUPS = 128 }; // of 8 work-items

static uint shuffle_word(uint value, uint lane) {
  return __anydev_shuffle(value, lane);
}

#include "compiler/builtins/gpu/collectives.h"
