#include "base/os/own_limits.h"

#include <signal.h>
#include <stddef.h>
#include <sys/resource.h>

#include "base/numbers.h"

enum { HANDLER_STACK_BYTES = 64 << 10, LARGEST_FRAME = 1 << 20 };

static uint64_t set_limit(__rlimit_resource_t resource, uint64_t bytes) {
  struct rlimit limit = {0, RLIM_INFINITY};
  getrlimit(resource, &limit);
  limit.rlim_cur = MIN(bytes, limit.rlim_max);
  setrlimit(resource, &limit);
  return limit.rlim_cur;
}

// Unlike RLIMIT_AS, this leaves out the program's code and shared memory.
uint64_t os_limit_memory(uint64_t bytes) {
  return set_limit(RLIMIT_DATA, bytes);
}

static uintptr_t stack_top, stack_bytes;
static void (*report_overflow)(void);

// Only an overflow can fault inside the stack's range. The handler runs once, so the signal that it
// raises for any other fault ends the process.
static void examine_fault(int number, siginfo_t *fault, void *context) {
  (void)context;
  if (stack_top - (uintptr_t)fault->si_addr < stack_bytes + LARGEST_FRAME) report_overflow();
  raise(number);
}

void os_limit_stack(uint64_t bytes, void (*on_overflow)(void)) {
  static char handler_stack[HANDLER_STACK_BYTES];
  stack_top = (uintptr_t)__builtin_frame_address(0);
  stack_bytes = set_limit(RLIMIT_STACK, bytes);
  report_overflow = on_overflow;
  sigaltstack(&(stack_t){.ss_sp = handler_stack, .ss_size = sizeof handler_stack}, NULL);
  struct sigaction action = {.sa_sigaction = examine_fault,
                             .sa_flags = (int)(SA_SIGINFO | SA_ONSTACK | SA_RESETHAND)};
  sigaction(SIGSEGV, &action, NULL);
}
