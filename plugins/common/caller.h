// A thread that makes one queue's host calls, for a driver that has no callbacks in which a
// function may block. The queue signals that it has arrived at a call, and then waits at a gate,
// which the thread opens once the function has returned.
#pragma once

#include <stdatomic.h>

#include "base/list.h"
#include "plugins/common/host.h"

// The first member of a backend's own struct, which is from malloc and is freed after the call.
struct host_call {
  struct list link;
  void (*await_arrival)(struct host_call *call);
  void (*function)(void *context);
  void *context;
  void (*open_gate)(struct host_call *call);
};

// NULL until a queue's first call. The store of it pairs with the load in caller_mark.
typedef _Atomic(struct caller *) caller_place;

// Starts the thread unless there is one. UNSUPPORTED if the system refuses.
anydev_status caller_require(caller_place *place);
void caller_post(caller_place *place, struct host_call *call);

// The calls that had been posted when a sync began, or an event was recorded.
struct caller_mark {
  struct caller *caller; // NULL if there were none
  uint64_t count;
};

struct caller_mark caller_mark(caller_place *place);

// Call this when the driver says that the work up to a mark has ended, however it did. A driver
// that drops work gets past the gates without their calls. And even once a gate is open, the thread
// may not have left the driver, though the process may now exit. False if a call has yet to return
// and `may_wait` is not set.
bool caller_settle(struct caller_mark mark, bool may_wait);

// Waits for the calls that have been posted.
void caller_stop(caller_place *place);
