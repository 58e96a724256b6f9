// Waiting for another thread or process, which pays for a wake-up only if somebody is asleep.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

// It may be in shared memory, and may start with any value. It is odd while somebody may sleep.
typedef _Atomic uint32_t os_bell;

// Spins for `spin_ns`, and then sleeps. A waiter makes the bell odd and then reads what it waits
// for, and a ringer does the opposite, so the reads and writes must be sequentially consistent.
void os_bell_wait(os_bell *bell, uint64_t spin_ns, bool (*is_ready)(void *context), void *context);

// Wakes all sleepers, even if the bell has been overwritten.
void os_bell_wake(os_bell *bell);

static inline void os_bell_ring(os_bell *bell) {
  if (atomic_load(bell) & 1) os_bell_wake(bell);
}
