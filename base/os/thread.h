// Threads.
#pragma once

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>

// One load from the thread pointer. Plain thread-local storage would be allocated at its first use,
// and glibc ends the process if that fails. A library that is opened with dlopen gets only
// about 1.6 KiB of such storage, shared with every other, so keep it to a few pointers.
#define OS_THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

typedef pthread_t os_thread;

// The thread takes none of the application's signals, and has the default floating-point mode.
// Its stack has the usual size if `stack_bytes` is 0. Returns 0 or an errno value.
int os_thread_start(os_thread *thread, size_t stack_bytes, void *(*run)(void *), void *context);
void os_thread_join(os_thread thread);

// Of the calling thread. The second leaves its results alone if the system does not tell them.
void os_set_thread_name(const char *name);
void os_find_stack(void **lowest, size_t *size);

// The signal mask of such a thread. Its own faults must reach it, whatever its creator had blocked,
// and so may a profiler's samples.
void os_get_own_threads_mask(sigset_t *mask);

// A place at which a number of threads wait for one another, again and again.
typedef pthread_barrier_t os_rendezvous;

static inline bool os_rendezvous_init(os_rendezvous *rendezvous, unsigned threads) {
  return pthread_barrier_init(rendezvous, NULL, threads) == 0;
}

static inline void os_rendezvous_wait(os_rendezvous *rendezvous) {
  pthread_barrier_wait(rendezvous);
}

void os_yield(void);

// Tells the processor that the thread is spinning.
static inline void os_relax(void) {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ volatile("isb");
#endif
}

// That this thread may run on.
size_t os_processor_count(void);

// Makes every thread of the process execute a full memory barrier. False if the system cannot.
bool os_barrier_all_threads(void);

// Between these two, the calling thread is not cancelled.
static inline int os_hold_cancellation(void) {
  int state;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
  return state;
}

static inline void os_restore_cancellation(int state) {
  pthread_setcancelstate(state, &state);
}

// Has `finish(state)` called when this thread exits. All callers in one library pass the same
// function.
bool os_at_thread_exit(void (*finish)(void *), void *state);
