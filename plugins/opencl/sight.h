// What a kernel could see of its launch being split, going by its source. The answer errs only on
// the side of seeing more.
#pragma once

#include "plugins/common/options.h"

// These can be combined with "or". With neither, a kernel sees only its global ids.
enum sight {
  SEES_SIZE = 1,     // it may call get_global_size
  SEES_ANYTHING = 3, // work-groups, local memory, the offset; or there is no telling
};

// Starts zeroed, and then says that every kernel may see anything.
struct source_sight {
  struct buffer text;
  struct buffer functions;
  bool is_known;
  unsigned shared; // by all kernels
};

void sight_read(const char *source, const struct build_options *options,
                struct source_sight *sight);
void sight_free(struct source_sight *sight);

unsigned sight_of_kernel(const struct source_sight *sight, const char *name);

// Whether some kernel sees the size and no more.
bool sight_needs_true_size(const struct source_sight *sight);
