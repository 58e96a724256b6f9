// A copy that the queue's plugin, or else the host, can make in one step.
#pragma once

#include "core/queue/rows.h"

struct copy {
  anydev_queue *queue;
  struct rows rows;
  struct region ends[END_COUNT];
  bool on_device[END_COUNT]; // the plugin gets it as memory of its own, and not as a host address
};

// Gives a copy whose rows and ends are set to a queue, and finds out how its plugin sees each end.
anydev_status copy_assign(struct copy *copy, anydev_queue *queue);

static inline bool copy_is_on_device(const struct copy *copy) {
  return copy->on_device[TO] || copy->on_device[FROM];
}

static inline bool copy_is_direct(const struct copy *copy) {
  return (copy->on_device[TO] || region_is_host_accessible(&copy->ends[TO])) &&
         (copy->on_device[FROM] || region_is_host_accessible(&copy->ends[FROM]));
}

// The copy as its queue's plugin gets it.
anydev_plugin_copy copy_for_plugin(const struct copy *copy);

anydev_status direct_copy_run(struct copy *copy);

// Only submits one between the queue's device and plain memory, which must outlast the work.
anydev_status direct_copy_start(struct copy *copy);

// Assigns and runs one row, between the memory of the queue's device and memory that the host can
// reach. The regions have one size.
anydev_status direct_copy(anydev_queue *queue, struct region to, struct region from);
