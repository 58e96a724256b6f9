// The signal mask of a thread that is not the application's.
#ifndef ANYDEV_BASE_SIGNAL_MASK_H
#define ANYDEV_BASE_SIGNAL_MASK_H

#include <signal.h>

// The application's signals must not land on such a thread. Its own faults must, whatever its
// creator had blocked, and so may a profiler's samples.
static inline void signal_mask_for_our_threads(sigset_t *mask) {
  static const int open[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGPROF};
  sigfillset(mask);
  for (unsigned i = 0; i < sizeof open / sizeof *open; i++) {
    sigdelset(mask, open[i]);
  }
}

#endif
