#include "base/os/bell.h"

#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/os/clock.h"
#include "base/os/thread.h"

enum { LOOKS_BETWEEN_YIELDS = 64, SHARE_WITHOUT_YIELDS = 64 };

// It yields, since the other side may be waiting for this processor. But a yield delays an answer
// from another processor, by 0.1 µs or more, so a long spin starts with none.
static bool spin(uint64_t spin_ns, bool (*is_ready)(void *context), void *context) {
  for (uint64_t start = os_now_ns();;) {
    for (int i = 0; i < LOOKS_BETWEEN_YIELDS; i++) {
      if (is_ready(context)) return true;
      os_relax();
    }
    uint64_t spent_ns = os_now_ns() - start;
    if (spent_ns >= spin_ns) return false;
    if (spent_ns >= spin_ns / SHARE_WITHOUT_YIELDS) os_yield();
  }
}

void os_bell_wait(os_bell *bell, uint64_t spin_ns, bool (*is_ready)(void *context), void *context) {
  if (spin(spin_ns, is_ready, context)) return;
  for (;;) {
    uint32_t seen = atomic_fetch_or(bell, 1) | 1;
    if (is_ready(context)) return;
    syscall(SYS_futex, bell, FUTEX_WAIT, seen, NULL);
    if (is_ready(context)) return;
  }
}

// The count keeps a late sleeper from mistaking another's odd value for its own.
void os_bell_wake(os_bell *bell) {
  atomic_fetch_add(bell, 2);
  atomic_fetch_and(bell, ~1u);
  syscall(SYS_futex, bell, FUTEX_WAKE, INT_MAX);
}
