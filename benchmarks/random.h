// anydev's side of a race for random floats.
#pragma once

#include <anydev/rng.h>
#include <stdbool.h>

#include "peer.h"

struct our_floats {
  anydev_queue *queue;
  anydev_rng *rng;
  float *out;
  size_t count;
  bool is_normal;
};

static inline void draw_our_floats(void *context, size_t repeats) {
  const struct our_floats *ours = context;
  while (repeats--) {
    MUST((ours->is_normal ? anydev_rng_normal_f32 : anydev_rng_uniform_f32)(
        ours->queue, ours->rng, ours->out, ours->count, 0, 1));
  }
  MUST(anydev_queue_sync(ours->queue));
}
