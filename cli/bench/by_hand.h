// A copy between two drivers' memory, as a careful user of both would write it: one host buffer
// that both have pinned, with two transfers waiting in each direction.
#pragma once

#include "cli/bench/api.h"

struct by_hand {
  struct api *from_api, *to_api; // raw ones, with these results of `alloc`
  void *from, *to;
  size_t size;

  char *buffer;
  struct resource pins[2];
  size_t chunk;
};

// The caller has set the first five fields. This tries each size of chunk, and keeps the fastest.
void by_hand_start(struct by_hand *copy);
void by_hand_run(void *copy, size_t repeats);
void by_hand_end(struct by_hand *copy);
