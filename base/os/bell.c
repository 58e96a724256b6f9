#include "base/os/bell.h"

#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/os/clock.h"
#include "base/os/thread.h"

enum { LOOKS_BETWEEN_YIELDS = 64, SHARE_WITHOUT_YIELDS = 64 };

static OS_THREAD_LOCAL bool yielding_helped; // this thread's last spin ended just after a yield

// The other side may be waiting for this processor. But in a sandbox, a yield takes longer than an
// answer from another processor, so the start of a spin has none unless they have been of use.
static bool spin(uint64_t spin_ns, bool (*is_ready)(void *context), void *context) {
  for (uint64_t start = 0;;) {
    for (int i = 0; i < LOOKS_BETWEEN_YIELDS; i++) {
      if (is_ready(context)) {
        if (i) yielding_helped = false;
        return true;
      }
      os_relax();
    }
    uint64_t now = os_now_ns();
    if (!start) start = now;
    if (now - start >= spin_ns) return false;
    if (!yielding_helped && now - start < spin_ns / SHARE_WITHOUT_YIELDS) continue;
    os_yield();
    yielding_helped = true;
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
