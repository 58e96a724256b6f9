// An engine: its stream, and how far it has got.
#pragma once

#include "anydev/rng.h"
#include "base/list.h"
#include "base/os/lock.h"
#include "core/rng/stream.h"

// How a device gets its values.
enum route { BY_HOST_FUNCTIONS, BY_OPENCL_C, BY_COPIES };

// MT19937's state where its kernel leaves it, so that the host never has to wait for it or follow
// it.
struct resident_twister {
  uint32_t *states;   // two, on the device
  uint32_t current;   // which of them
  bool is_in_step;    // with the engine, but for `discard`
  uint32_t discard;   // words skipped since
  anydev_event *last; // of the work that uses it, or NULL
  uint32_t *jumps;    // on the device: the terms for 1, 2, 3... segments
  size_t jump_count;
  unsigned generation; // of the device
};

struct anydev_rng {
  anydev_device *device;
  enum route route;
  bool is_default;
  struct list link; // among all engines

  os_mutex lock; // guards the rest
  uint64_t lead; // the next value is this many words beyond `stream`
  struct stream stream;
  struct resident_twister twister;
};

static inline void rng_catch_up(anydev_rng *rng) {
  assert(os_holds_lock(&rng->lock));
  stream_skip(&rng->stream, rng->lead);
  rng->lead = 0;
}

static inline void rng_advance(anydev_rng *rng, uint64_t words) {
  if (words > UINT64_MAX - rng->lead) rng_catch_up(rng);
  rng->lead += words;
}
