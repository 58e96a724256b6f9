// Launches whose size no good work-group divides, such as a prime. A driver's groups must all be
// whole, so it falls back to tiny ones. If the kernel cannot tell, it runs far sooner as two
// launches: a bulk that large groups do divide, and the rest, from an offset. The rest may be cut
// again, in a later dimension.
#pragma once

#include "plugins/common/host.h"

enum {
  GOOD_GROUP_SIZE = 256,
  LAUNCH_COST = 4096, // a GPU starts about this many groups in the time of one more launch
};

// The work-items of one launch.
struct grid {
  anydev_range range;
  size_t offset[3];
};

struct split {
  struct grid pieces[4];
  unsigned count;
};

// Leaves the launch in one piece if it sets its own group size, or would gain nothing. Only the
// first `dims` dimensions may be cut. A bulk leaves fewer than GOOD_GROUP_SIZE ids of its
// dimension.
struct split split_launch(const anydev_plugin_launch *launch, size_t max_group_size, unsigned dims);
struct split split_nothing(const anydev_plugin_launch *launch);

// Makes each side in turn as long as it can be, for a group of at most `room` work-items.
void choose_dividing_group(const size_t global[3], const size_t longest[3], size_t room,
                           size_t group[3]);
