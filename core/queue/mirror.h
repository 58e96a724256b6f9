// Host and shared memory on a device that has neither: plain host memory, with a copy on the
// device.
//
// A queue checks an allocation out by copying all of it to the device, and then uses that copy for
// as long as it can. It writes back before anything that could show the host, or another queue,
// that its work has ended: a sync or an event. A loop of launches therefore transfers nothing.
//
// All of these run under the queue's lock. mirror_order.h has the steps that come before.
#pragma once

#include "core/memory/region.h"

static inline struct mirror *mirror_of(const struct region *region) {
  return block_mirror(region->block);
}

// The size of the whole allocation, even if only a graph still has it.
size_t mirror_size(const struct region *region);

// Notes that the current command names the allocation. Returns whether it is checked out.
bool mirror_use(anydev_queue *queue, const struct region *region);

// Makes the device copy, which must exist, the current one. The second is for a command that has
// just been submitted, and writes all of it.
anydev_status mirror_check_out(anydev_queue *queue, const struct region *region);
void mirror_note_overwritten(anydev_queue *queue, const struct region *region);

// Submits the copies back to the host.
void mirror_write_back(anydev_queue *queue);
