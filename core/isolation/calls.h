// A queue's calls of the application's functions. The worker only says when one is due, and a
// thread of the queue's makes it, so that a slow one holds up no other queue.
#pragma once

#include "core/isolation/link.h"

struct calls {
  struct link *link;
  struct shared_queue *shared;
  atomic_bool is_closing;
  atomic_bool were_any; // a hint; a thread that waits for a call has seen it submitted
  uint64_t last_due;    // the thread's own

  os_mutex lock; // guards the rest
  os_condition has_returned;
  struct call *first, **end; // those that are yet to start
  uint64_t running;          // the number of that command, or 0
  os_thread thread;
  bool has_thread;
};

void calls_init(struct calls *calls, struct link *link, uint16_t queue);
void calls_close(struct calls *calls);

// `number` is the command's. If the worker then declines it, take it back.
anydev_status calls_add(struct calls *calls, uint64_t number, void (*function)(void *context),
                        void *context);
void calls_take_back(struct calls *calls, uint64_t number);

// Sees to it that no call up to a command is running or still to come, whatever the worker says
// later. False if one is running, and the caller may not wait.
bool calls_settle(struct calls *calls, uint64_t number, bool may_wait);

// In the child of a fork, where none is made.
void calls_forget(struct calls *calls);
