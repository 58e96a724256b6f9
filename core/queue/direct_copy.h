// A copy that the queue's plugin, or else the host, can make in one step.
#pragma once

#include "core/memory/region.h"

enum { TO, FROM, END_COUNT };

struct end {
  struct region region;
  bool on_device; // the queue's plugin gets it as memory of its own, and not as a host address
};

struct copy {
  anydev_queue *queue;
  struct end ends[END_COUNT];
};

// Checks the arguments of a copy of 1 byte or more, and finds out how the plugin sees each end.
anydev_status copy_resolve(anydev_queue *queue, void *to, const void *from, size_t size,
                           struct copy *copy);

static inline bool copy_is_on_device(const struct copy *copy) {
  return copy->ends[TO].on_device || copy->ends[FROM].on_device;
}

static inline bool copy_is_direct(const struct copy *copy) {
  const struct end *ends = copy->ends;
  return (ends[TO].on_device || region_is_host_accessible(&ends[TO].region)) &&
         (ends[FROM].on_device || region_is_host_accessible(&ends[FROM].region));
}

anydev_status direct_copy_run(struct copy *copy);

// Both steps, between the memory of the queue's device and memory that the host can reach.
anydev_status direct_copy(anydev_queue *queue, void *to, const void *from, size_t size);
