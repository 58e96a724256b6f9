// Keeps the application's signal handling in force beside a driver's. Loading PoCL, for one, has
// LLVM take over 15 signals and the thread's alternate stack.
#pragma once

#include <semaphore.h>
#include <signal.h>

#include "base/os/thread.h"

struct saved_handlers {
  struct sigaction actions[NSIG];
  stack_t stack;
};

// Each makes about 60 system calls. A driver keeps only the handlers for faults that its work
// needs, and one for SIGFPE then serves only its own threads and those that are `is_in_driver`.
void signals_save_handlers(struct saved_handlers *saved);
void signals_restore_handlers(const struct saved_handlers *saved, bool (*is_in_driver)(void));

// Gives the calling thread the mask that a driver's threads should inherit.
void signals_use_drivers_mask(void);

// A thread that takes Ctrl-C and the like in the place of one that has had to block them, where
// they would have ended the process.
struct signal_taker {
  sigset_t signals;
  sem_t is_over;
  os_thread thread;
  bool has_thread;
};

// `mask` is the one that the caller had.
void signal_taker_start(struct signal_taker *taker, const sigset_t *mask);
void signal_taker_stop(struct signal_taker *taker);
