#include "base/os/signals.h"

#include <link.h>
#include <stdatomic.h>
#include <string.h>

#include "base/macros.h"

// ---- Masks

// Linux never sends this signal. Leaving it open marks a driver's threads, and all that they start.
enum { DRIVERS_MARK = SIGSTKFLT };

void signals_use_drivers_mask(void) {
  sigset_t mask;
  os_get_own_threads_mask(&mask);
  sigdelset(&mask, DRIVERS_MARK);
  pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

static bool is_drivers_mask(const sigset_t *mask) {
  return sigismember(mask, SIGVTALRM) && sigismember(mask, SIGCONT) &&
         !sigismember(mask, DRIVERS_MARK);
}

static void *take_signals(void *context) {
  struct signal_taker *taker = context;
  pthread_sigmask(SIG_UNBLOCK, &taker->signals, NULL);
  while (sem_wait(&taker->is_over) != 0) {
  }
  return NULL;
}

void signal_taker_start(struct signal_taker *taker, const sigset_t *mask) {
  static const int fatal[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGALRM};
  sigemptyset(&taker->signals);
  for (size_t i = 0; i < COUNT_OF(fatal); i++) {
    struct sigaction action;
    sigaction(fatal[i], NULL, &action);
    if (action.sa_handler != SIG_DFL || sigismember(mask, fatal[i])) continue;
    sigaddset(&taker->signals, fatal[i]);
  }
  sem_init(&taker->is_over, 0, 0);
  taker->has_thread = os_thread_start(&taker->thread, 0, take_signals, taker) == 0;
}

void signal_taker_stop(struct signal_taker *taker) {
  sem_post(&taker->is_over);
  if (taker->has_thread) os_thread_join(taker->thread);
  sem_destroy(&taker->is_over);
}

// ---- Sharing SIGFPE
//
// OpenCL lets a kernel divide an integer by zero, so PoCL steps over the instruction in a handler,
// on whichever thread it may be. Ours passes each fault to the side that caused it.

// Written before the sigaction that installs share_sigfpe.
static struct {
  struct sigaction drivers, applications;
  bool (*is_in_driver)(void);
} sigfpe;

static void call_handler(const struct sigaction *action, siginfo_t *info, void *context) {
  if (action->sa_flags & SA_SIGINFO) {
    action->sa_sigaction(SIGFPE, info, context);
  } else {
    action->sa_handler(SIGFPE);
  }
}

static void share_sigfpe(int number, siginfo_t *info, void *context) {
  bool is_division = info->si_code == FPE_INTDIV || info->si_code == FPE_INTOVF;
  bool is_drivers = sigfpe.is_in_driver() || is_drivers_mask(&((ucontext_t *)context)->uc_sigmask);
  struct sigaction action = is_division && is_drivers ? sigfpe.drivers : sigfpe.applications;
  bool was_sent = info->si_code <= 0;
  if (action.sa_handler == SIG_IGN && was_sent) return;
  if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) {
    signal(number, SIG_DFL);
    if (was_sent) raise(number); // a fault comes again by itself
    return;
  }
  if (!(is_division && is_drivers) && (unsigned)action.sa_flags & SA_RESETHAND) {
    sigfpe.applications.sa_handler = SIG_DFL;
  }
  call_handler(&action, info, context);
}

static void start_sharing_sigfpe(const struct sigaction *before, const struct sigaction *drivers,
                                 bool (*is_in_driver)(void)) {
  if (before->sa_sigaction != share_sigfpe) sigfpe.applications = *before;
  sigfpe.drivers = *drivers;
  sigfpe.is_in_driver = is_in_driver;
  struct sigaction ours = sigfpe.applications;
  ours.sa_sigaction = share_sigfpe;
  ours.sa_flags = SA_SIGINFO | (ours.sa_flags & (SA_ONSTACK | SA_RESTART | SA_NODEFER));
  sigaction(SIGFPE, &ours, NULL);
}

// ---- Handlers

// The driver's handler that was last removed from each signal. A thread that saved while it was
// in place must not bring it back. Stored before the sigaction that such a thread then sees.
static _Atomic(void (*)(int)) evicted[NSIG];

// The handler with which a driver, or the LLVM in it, reports a crash. It is known by taking
// SIGABRT as well, and nothing depends on it. Like `evicted`.
static _Atomic(void (*)(int)) crash_reporter;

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
// The one signal that libraries ignore unasked is SIGPIPE.
static bool is_drivers_change(int number, void (*before)(int), void (*now)(int)) {
  if (now == before || now == SIG_DFL) return false;
  if (now == SIG_IGN) return number == SIGPIPE && before != SIG_DFL;
  return dl_iterate_phdr(look_for_handler, &(uintptr_t){(uintptr_t)now}) != FOUND_HANDLER;
}

void signals_save_handlers(struct saved_handlers *saved) {
  memset(saved, 0, sizeof *saved);
  for (int number = 1; number < NSIG; number++) {
    sigaction(number, NULL, &saved->actions[number]);
  }
  sigaltstack(NULL, &saved->stack);
}

static void restore_action(int number, const struct sigaction *before, bool (*is_in_driver)(void)) {
  struct sigaction now;
  if (sigaction(number, NULL, &now) != 0 || now.sa_sigaction == share_sigfpe) return;
  if (!is_drivers_change(number, before->sa_handler, now.sa_handler)) return;
  if (before->sa_handler != SIG_DFL && before->sa_handler == atomic_load(&evicted[number])) return;
  if (number == SIGABRT) atomic_store(&crash_reporter, now.sa_handler);
  // Intel's GPU driver moves shared memory in its handler for SIGSEGV, on the application's
  // threads.
  bool is_needed = is_fault(number) && now.sa_handler != atomic_load(&crash_reporter);
  if (is_needed && number != SIGFPE) return;
  if (now.sa_handler != SIG_IGN) atomic_store(&evicted[number], now.sa_handler);
  if (is_needed) {
    start_sharing_sigfpe(before, &now, is_in_driver);
  } else {
    sigaction(number, before, NULL);
  }
}

void signals_restore_handlers(const struct saved_handlers *saved, bool (*is_in_driver)(void)) {
  restore_action(SIGABRT, &saved->actions[SIGABRT], is_in_driver);
  for (int number = 1; number < NSIG; number++) {
    // No driver takes SIGCHLD, but a plugin may borrow it for longer than one call.
    if (number != SIGCHLD) restore_action(number, &saved->actions[number], is_in_driver);
  }
  sigaltstack(&saved->stack, NULL);
}
