#include <sched.h>
#include <signal.h>

#include "support/os.h"

bool os_thread_start(os_thread *thread, void *(*run)(void *context), void *context) {
  static const int kept[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGPROF};
  sigset_t blocked;
  sigset_t before;
  sigfillset(&blocked);
  for (size_t i = 0; i < COUNT_OF(kept); i++) {
    sigdelset(&blocked, kept[i]);
  }
  pthread_sigmask(SIG_BLOCK, &blocked, &before);
  bool has_started = pthread_create(thread, NULL, run, context) == 0;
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
