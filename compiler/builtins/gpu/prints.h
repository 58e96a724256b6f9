// printf on a GPU whose plugin finishes it.
#pragma once

#include "formats/prints.h"

// Room for a call, or NULL. The first test keeps the count from wrapping round.
static global ulong *take_print_words(global ulong *words, uint count) {
  if (atomic_add((global uint *)words, 0) >= PRINT_WORDS) return NULL;
  uint first = 1 + atomic_add((global uint *)words, count);
  return first + count <= PRINT_WORDS ? words + first : NULL;
}
