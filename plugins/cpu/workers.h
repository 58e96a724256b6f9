// The thread pool. It runs tasks (a queue that has commands) and shares out jobs (one command).
//
// An idle worker spins for a moment, since more work usually follows, and then sleeps until it is
// woken, so an idle pool uses no processor time.
#pragma once

#include <stdatomic.h>

#include "base/list.h"
#include "plugins/common/host.h"

struct workers;

struct task {
  void (*run)(struct task *task); // may be called on two workers at once
  struct list link;
  unsigned runners;

  // Sequentially consistent, as is the owner's "there is work" flag: a worker clears this and then
  // looks for work, and the owner adds work and then looks at this.
  atomic_bool is_listed;
};

anydev_status workers_start(unsigned count, struct workers **workers);
void workers_stop(struct workers *workers);

// The child of a fork has no workers, and most children soon exec, so none is started until
// workers_restart. No task is listed any more: the caller resets each with workers_reset_task.
void workers_enter_child(struct workers *workers);
void workers_reset_task(struct task *task);

// Starts the threads unless they are running. False if the system refuses.
bool workers_restart(struct workers *workers);

// Has a worker call `run` soon. Costs one load if that is already arranged.
void workers_list_task(struct workers *workers, struct task *task);
static inline void workers_schedule(struct workers *workers, struct task *task) {
  if (!atomic_load(&task->is_listed)) workers_list_task(workers, task);
}

// Returns once no worker is in the task or will enter it.
void workers_forget(struct workers *workers, struct task *task);

// These surround anything in a task that may block for long. Another thread takes a worker's place
// meanwhile, if the system allows one.
void workers_step_aside(struct workers *workers);
void workers_step_back_in(struct workers *workers);

// How many parts a large job should have, for the threads to finish together.
size_t workers_ideal_parts(const struct workers *workers);

// Calls `run` for each part, on this thread and any that are free, and returns when all are done.
typedef void (*job_function)(void *context, size_t part);
void workers_share(struct workers *workers, size_t parts, job_function run, void *context);

// Whether a kernel would have room on this thread's stack, as it has on a worker's.
bool thread_has_stack_for_kernels(void);

// Spins until `is_over`, for about as long as sleeping and waking would take. Returns whether it
// is.
bool spin_briefly(bool (*is_over)(void *), void *context);
