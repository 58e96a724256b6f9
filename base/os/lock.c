#include "base/os/lock.h"

#ifndef NDEBUG

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static _Thread_local int locks_held[OS_MAX_LOCK_RANK + 1];

void os_check_lock_order(unsigned rank) {
  for (unsigned held = rank; held <= OS_MAX_LOCK_RANK; held++) {
    if (!locks_held[held]) continue;
    fprintf(stderr, "anydev: a lock of rank %u is taken under one of rank %u\n", rank, held);
    abort();
  }
}

void os_count_lock(unsigned rank, int change) {
  assert(rank <= OS_MAX_LOCK_RANK);
  locks_held[rank] += change;
  assert(locks_held[rank] >= 0);
}

void os_forget_held_locks(void) {
  memset(locks_held, 0, sizeof locks_held);
}

bool os_holds_lock(const os_mutex *mutex) {
  return locks_held[mutex->rank] > 0;
}

#endif
