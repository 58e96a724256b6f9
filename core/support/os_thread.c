#include <sched.h>
#include <signal.h>

#include "base/float_mode.h"
#include "base/signal_mask.h"
#include "support/os.h"

bool os_thread_start(os_thread *thread, void *(*run)(void *context), void *context) {
  sigset_t mask;
  sigset_t before;
  signal_mask_for_our_threads(&mask);
  pthread_sigmask(SIG_SETMASK, &mask, &before);
  struct float_mode hosts = float_mode_reset();
  bool has_started = pthread_create(thread, NULL, run, context) == 0;
  float_mode_restore(hosts);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return has_started;
}

void os_thread_join(os_thread thread) {
  pthread_join(thread, NULL);
}

size_t os_processor_count(void) {
  cpu_set_t allowed[8];
  if (sched_getaffinity(0, sizeof allowed, allowed) != 0) return 1;
  return (size_t)CPU_COUNT_S(sizeof allowed, allowed);
}
