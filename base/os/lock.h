// A mutex with a rank. A thread takes locks in rising order of rank, which rules out deadlock.
// Builds with asserts check that at every lock, and so find a wrong order even if it never hangs.
// The core and each plugin have ranks of their own.
#pragma once

#include <assert.h>
#include <pthread.h>
#include <stdbool.h>

enum { OS_MAX_LOCK_RANK = 31 };

typedef struct {
  pthread_mutex_t native;
  unsigned rank;
} os_mutex;

// A spinning mutex tries for a moment before it sleeps. Take a recursive one with os_lock_peer.
#define OS_MUTEX_INIT(rank) \
  { PTHREAD_MUTEX_INITIALIZER, rank }
#define OS_SPINNING_MUTEX_INIT(rank) \
  { PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP, rank }
#define OS_RECURSIVE_MUTEX_INIT(rank) \
  { PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP, rank }

#ifdef NDEBUG
#define os_check_lock_order(rank) ((void)0)
#define os_count_lock(rank, change) ((void)0)
#define os_forget_held_locks() ((void)0)
#else
void os_check_lock_order(unsigned rank); // aborts if the thread holds a lock of that rank or above
void os_count_lock(unsigned rank, int change);

// For a thread that exits: what it holds stays held, and has no bearing on its exit handlers.
void os_forget_held_locks(void);

// For asserts. It goes by rank, so it cannot tell two locks of one rank apart.
bool os_holds_lock(const os_mutex *mutex);
#endif

static inline void os_mutex_init(os_mutex *mutex, unsigned rank) {
  *mutex = (os_mutex)OS_MUTEX_INIT(rank);
}

static inline void os_lock(os_mutex *mutex) {
  os_check_lock_order(mutex->rank);
  pthread_mutex_lock(&mutex->native);
  os_count_lock(mutex->rank, +1);
}

// For one of several locks of a rank, which all threads that take several take in the same order.
static inline void os_lock_peer(os_mutex *mutex) {
  os_check_lock_order(mutex->rank + 1);
  pthread_mutex_lock(&mutex->native);
  os_count_lock(mutex->rank, +1);
}

// For a fork or exit, which may begin on a thread that holds any lock.
static inline void os_lock_out_of_order(os_mutex *mutex) {
  pthread_mutex_lock(&mutex->native);
  os_count_lock(mutex->rank, +1);
}

// It cannot deadlock, so it may break the order.
static inline bool os_try_lock(os_mutex *mutex) {
  if (pthread_mutex_trylock(&mutex->native) != 0) return false;
  os_count_lock(mutex->rank, +1);
  return true;
}

static inline void os_unlock(os_mutex *mutex) {
  os_count_lock(mutex->rank, -1);
  pthread_mutex_unlock(&mutex->native);
}

typedef pthread_cond_t os_condition;
#define OS_CONDITION_INIT PTHREAD_COND_INITIALIZER

// It may return early, so call it in a loop.
static inline void os_condition_wait(os_condition *condition, os_mutex *mutex) {
  assert(os_holds_lock(mutex));
  pthread_cond_wait(condition, &mutex->native);
}

static inline void os_condition_signal(os_condition *condition) {
  pthread_cond_signal(condition);
}

static inline void os_condition_broadcast(os_condition *condition) {
  pthread_cond_broadcast(condition);
}
