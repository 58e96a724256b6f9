#include "plugins/common/split.h"

#include <assert.h>
#include <string.h>

void choose_dividing_group(const size_t global[3], const size_t longest[3], size_t room,
                           size_t group[3]) {
  for (int i = 0; i < 3; i++) {
    group[i] = largest_divisor(global[i], MIN(global[i], MIN(longest[i], room)));
    room /= group[i];
  }
}

static size_t count_items(const anydev_range *range) {
  return range->global[0] * range->global[1] * range->global[2];
}

// Of groups whose work-items are neighbours, as their memory is likely to be.
static size_t count_groups(const anydev_range *range, size_t room) {
  size_t size = 1;
  for (int i = 0; i < 3; i++) {
    size_t side = largest_divisor(range->global[i], MIN(range->global[i], room / size));
    size *= side;
    if (side < range->global[i]) break;
  }
  return count_items(range) / size;
}

struct split split_nothing(const anydev_plugin_launch *launch) {
  struct split split; // most launches need only one piece, so the others are not cleared
  split.count = 1;
  split.pieces[0].range = launch->range;
  memcpy(split.pieces[0].offset, launch->offset, sizeof launch->offset);
  return split;
}

// A group takes the first dimensions whole, as long as they fit. The next is the one to cut.
static bool cut_last_piece(struct split *split, size_t room, unsigned dims) {
  struct grid *last = &split->pieces[split->count - 1];
  if (count_items(&last->range) <= LAUNCH_COST) return false;
  unsigned cut = 0;
  size_t side = room;
  for (; cut < 2 && last->range.global[cut] <= side; cut++) {
    side /= last->range.global[cut];
  }
  size_t left_over = last->range.global[cut] % side;
  if (cut >= dims || left_over == 0) return false;

  struct grid bulk = *last;
  struct grid rest = *last;
  bulk.range.global[cut] -= left_over;
  rest.range.global[cut] = left_over;
  rest.offset[cut] += bulk.range.global[cut];
  size_t groups = count_groups(&bulk.range, room) + count_groups(&rest.range, room);
  if (count_groups(&last->range, room) <= groups + groups / 8 + LAUNCH_COST) return false;
  // Some drivers compile a kernel for each size of group, and so few work-items need none.
  for (int i = 0; i < 3 && count_items(&rest.range) <= room; i++) {
    rest.range.local[i] = 1;
  }
  assert(split->count < COUNT_OF(split->pieces)); // each cut is in a later dimension
  *last = bulk;
  split->pieces[split->count++] = rest;
  return true;
}

struct split split_launch(const anydev_plugin_launch *launch, size_t max_group_size,
                          unsigned dims) {
  struct split split = split_nothing(launch);
  size_t room = MIN(max_group_size, GOOD_GROUP_SIZE);
  if (launch->range.local[0] || !room) return split;
  while (cut_last_piece(&split, room, dims)) {
  }
  return split;
}
