#include <link.h>
#include <stdatomic.h>
#include <string.h>

#include "support/os.h"
#include "support/signals.h"

// The driver's handler that was last removed from each signal. A thread that saved while it was
// in place must not bring it back. Stored before the sigaction that such a thread then sees.
static _Atomic(void (*)(int)) evicted[NSIG];

// PoCL steps over an integer division by zero in its handler, and Intel's GPU driver migrates
// shared memory in its own.
static bool is_fault(int number) {
  return number == SIGSEGV || number == SIGBUS || number == SIGFPE || number == SIGILL ||
         number == SIGTRAP;
}

static bool holds(const struct dl_phdr_info *library, uintptr_t address) {
  for (size_t i = 0; i < library->dlpi_phnum; i++) {
    const ElfW(Phdr) *segment = &library->dlpi_phdr[i];
    uintptr_t offset = address - library->dlpi_addr - segment->p_vaddr;
    if (segment->p_type == PT_LOAD && offset < segment->p_memsz) return true;
  }
  return false;
}

enum { KEEP_LOOKING, FOUND_HANDLER, FOUND_SELF };

static int look_for_handler(struct dl_phdr_info *library, size_t size, void *handler) {
  (void)size;
  if (holds(library, *(const uintptr_t *)handler)) return FOUND_HANDLER;
  return holds(library, (uintptr_t)evicted) ? FOUND_SELF : KEEP_LOOKING;
}

// Another thread of the application may have made the change, and then it must stand. Nothing says
// who made it, but code that was loaded before this library is not from a driver that we loaded.
static bool is_drivers_change(void (*before)(int), void (*now)(int)) {
  if (now == before || now == SIG_DFL) return false;
  if (now == SIG_IGN) return before != SIG_DFL;
  return dl_iterate_phdr(look_for_handler, &(uintptr_t){(uintptr_t)now}) != FOUND_HANDLER;
}

void signals_save(struct saved_signals *saved) {
  memset(saved, 0, sizeof *saved);
  for (int number = 1; number < NSIG; number++) {
    sigaction(number, NULL, &saved->actions[number]);
  }
  pthread_sigmask(SIG_SETMASK, NULL, &saved->mask);
  sigaltstack(NULL, &saved->stack);
}

static void restore_action(int number, const struct sigaction *before) {
  struct sigaction now;
  if (is_fault(number) || sigaction(number, NULL, &now) != 0) return;
  if (!is_drivers_change(before->sa_handler, now.sa_handler)) return;
  if (before->sa_handler != SIG_DFL && before->sa_handler == atomic_load(&evicted[number])) return;
  if (now.sa_handler != SIG_IGN) atomic_store(&evicted[number], now.sa_handler);
  sigaction(number, before, NULL);
}

void signals_restore(const struct saved_signals *saved) {
  for (int number = 1; number < NSIG; number++) {
    restore_action(number, &saved->actions[number]);
  }
  sigaltstack(&saved->stack, NULL);
  pthread_sigmask(SIG_SETMASK, &saved->mask, NULL);
}
