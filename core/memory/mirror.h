// Host and shared memory on a device that has neither: plain host memory, with a twin on the
// device.
//
// A queue checks an allocation out by copying all of it to the twin, and then uses the twin for as
// long as it can. It writes back before anything that could show the host, or another queue, that
// its work has ended: a sync or an event. A loop of launches therefore transfers nothing.
//
// Whole-allocation transfers from two queues would undo each other's results, so commands that name
// one allocation are also put in the order in which they were submitted. A command therefore:
//   1. calls mirror_await, so that any long wait comes before it locks other threads out;
//   2. takes the mirror lock of the allocation's device, before any queue's lock;
//   3. calls mirror_claim;
//   4. between queue_begin and queue_end, calls mirror_use or mirror_check_out;
//   5. releases the mirror lock.
#ifndef ANYDEV_CORE_MEMORY_MIRROR_H
#define ANYDEV_CORE_MEMORY_MIRROR_H

#include "core/memory/region.h"

struct mirror {
  // Under the mirror lock.
  anydev_queue *queue; // the last to name the block; holds a reference
  uint64_t last_use;   // the position of that command in it

  // Under that queue's lock. The size is 0 unless the block is checked out.
  struct region checked_out;
  struct mirror *next; // in the queue's list of those that are
};

// Waits on the host for the last use of the allocation, unless `queue`, which may be NULL, can do
// that waiting itself.
void mirror_await(const anydev_queue *queue, const struct region *region);

// Orders the queue after any other queue's use of the allocation.
anydev_status mirror_claim(anydev_queue *queue, const struct region *region);

// Notes that the current command names the allocation. Returns whether it is checked out.
bool mirror_use(anydev_queue *queue, const struct region *region);

// Makes the twin, which must exist, current. The second is for a command that has just been
// submitted, and writes all of the twin.
anydev_status mirror_check_out(anydev_queue *queue, const struct region *region);
void mirror_note_overwritten(anydev_queue *queue, const struct region *region);

// Submits the copies back to the host. The caller holds the queue's lock.
void mirror_write_back(anydev_queue *queue);

void mirror_forget(struct mirror *mirror);

#endif
