// A place at which a number of threads wait for one another, again and again.
#ifndef ANYDEV_BASE_OS_RENDEZVOUS_H
#define ANYDEV_BASE_OS_RENDEZVOUS_H

#include <pthread.h>
#include <stdbool.h>

typedef pthread_barrier_t os_rendezvous;

static inline bool os_rendezvous_init(os_rendezvous *rendezvous, unsigned threads) {
  return pthread_barrier_init(rendezvous, NULL, threads) == 0;
}

static inline void os_rendezvous_wait(os_rendezvous *rendezvous) {
  pthread_barrier_wait(rendezvous);
}

#endif
