// A stretch of code that any number of threads may be in at once, and that a fork or exit should
// not cut in half, such as loading a library. A lock held throughout would not do: a library's
// constructor, which runs under the loader's own lock, may come to the same stretch.
#pragma once

#include <stdatomic.h>

#include "base/os/clock.h"
#include "base/os/lock.h"

struct gate {
  os_mutex entrance;
  atomic_uint inside; // raised under `entrance`; a thread releases its work by leaving
};

static inline void gate_enter(struct gate *gate) {
  os_lock(&gate->entrance);
  atomic_fetch_add(&gate->inside, 1);
  os_unlock(&gate->entrance);
}

static inline void gate_leave(struct gate *gate) {
  atomic_fetch_sub(&gate->inside, 1);
}

// Keeps threads out until gate_open, and waits up to `timeout_ns` for those inside to leave. The
// child of a fork corrects `inside` before it opens the gate.
static inline void gate_close(struct gate *gate, uint64_t timeout_ns) {
  os_lock_out_of_order(&gate->entrance);
  uint64_t deadline = os_now_ns() + timeout_ns;
  while (atomic_load(&gate->inside) && os_pause_before(deadline)) {
  }
}

static inline void gate_open(struct gate *gate) {
  os_unlock(&gate->entrance);
}
