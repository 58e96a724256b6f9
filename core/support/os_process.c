#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "support/os.h"

// What C++ compilers call for a thread_local object. glibc has it, and musl does not.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
int __cxa_thread_atexit_impl(void (*destroy)(void *), void *object, void *library_address)
    __attribute__((weak));

void os_before_thread_ends(void (*function)(void *)) {
  static char in_this_library;
  if (__cxa_thread_atexit_impl) __cxa_thread_atexit_impl(function, NULL, &in_this_library);
}

bool os_is_main_thread(void) {
  return syscall(SYS_gettid) == getpid();
}

void os_at_exit(void (*function)(void)) {
  atexit(function);
}

void os_at_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void)) {
  pthread_atfork(before, in_parent, in_child);
}
