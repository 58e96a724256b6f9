// Keeps the application's signal handling in force across a call into a driver. Loading PoCL, for
// one, has LLVM take over 15 signals and the thread's alternate stack.
#ifndef ANYDEV_SUPPORT_SIGNALS_H
#define ANYDEV_SUPPORT_SIGNALS_H

#include <signal.h>

struct saved_signals {
  struct sigaction actions[NSIG];
  sigset_t mask;
  stack_t stack;
};

// Call both on one thread; pairs may nest, and overlap with those of other threads. Each makes
// about 60 system calls. A driver keeps its handlers for faults, such as SIGSEGV and SIGFPE.
void signals_save(struct saved_signals *saved);
void signals_restore(const struct saved_signals *saved);

#endif
