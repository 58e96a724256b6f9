#include "base/os/thread.h"

#include <linux/membarrier.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/macros.h"
#include "base/os/float_mode.h"

void os_get_own_threads_mask(sigset_t *mask) {
  static const int open[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGPROF};
  sigfillset(mask);
  for (size_t i = 0; i < COUNT_OF(open); i++) {
    sigdelset(mask, open[i]);
  }
}

int os_thread_start(os_thread *thread, size_t stack_bytes, void *(*run)(void *), void *context) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  if (stack_bytes) pthread_attr_setstacksize(&attributes, stack_bytes);
  sigset_t mask;
  sigset_t before;
  os_get_own_threads_mask(&mask);
  pthread_sigmask(SIG_SETMASK, &mask, &before);
  struct float_mode saved = float_mode_reset();
  int error = pthread_create(thread, stack_bytes ? &attributes : NULL, run, context);
  float_mode_restore(saved);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  pthread_attr_destroy(&attributes);
  return error;
}

void os_thread_join(os_thread thread) {
  pthread_join(thread, NULL);
}

void os_set_thread_name(const char *name) {
  pthread_setname_np(pthread_self(), name);
}

void os_find_stack(void **lowest, size_t *size) {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return;
  pthread_attr_getstack(&attributes, lowest, size);
  pthread_attr_destroy(&attributes);
}

size_t os_processor_count(void) {
  cpu_set_t allowed[8]; // one holds 1,024 processors, and the kernel refuses too short a mask
  if (sched_getaffinity(0, sizeof allowed, allowed) != 0)
    return (size_t)sysconf(_SC_NPROCESSORS_ONLN);
  return (size_t)CPU_COUNT_S(sizeof allowed, allowed);
}

void os_yield(void) {
  sched_yield();
}

bool os_barrier_all_threads(void) {
  if (syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0) == 0) return true;
  return syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) == 0 &&
         syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0) == 0;
}

// Takes no lock, which the child of a fork could inherit.
bool os_at_thread_exit(void (*finish)(void *), void *state) {
  static _Atomic uint64_t shared_key = UINT64_MAX; // released by the thread that created it
  uint64_t key = atomic_load_explicit(&shared_key, memory_order_acquire);
  if (key == UINT64_MAX) {
    pthread_key_t created;
    if (pthread_key_create(&created, finish) != 0) return false;
    if (atomic_compare_exchange_strong(&shared_key, &key, created)) {
      key = created;
    } else {
      pthread_key_delete(created);
    }
  }
  return pthread_setspecific((pthread_key_t)key, state) == 0;
}
