#include "support/os.h"

#include <errno.h>
#include <linux/membarrier.h>
#include <pwd.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { HUGE_PAGE = 2 << 20 };

// Takes no lock, which the child of a fork could inherit.
bool os_at_thread_exit(void (*finish)(void *), void *state) {
  static _Atomic uint64_t shared_key = UINT64_MAX; // released by the thread that created it
  uint64_t key = atomic_load_explicit(&shared_key, memory_order_acquire);
  if (key == UINT64_MAX) {
    pthread_key_t created;
    if (pthread_key_create(&created, finish) != 0) return false;
    if (atomic_compare_exchange_strong(&shared_key, &key, created)) {
      key = created;
    } else {
      pthread_key_delete(created);
    }
  }
  return pthread_setspecific((pthread_key_t)key, state) == 0;
}

bool os_barrier_all_threads(void) {
  if (syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0) == 0) return true;
  return syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) == 0 &&
         syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0) == 0;
}

static uint64_t read_clock(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return (uint64_t)now.tv_sec * OS_NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

uint64_t os_now_ns(void) {
  return read_clock(CLOCK_MONOTONIC);
}

uint64_t os_date_ns(void) {
  return read_clock(CLOCK_REALTIME);
}

uint64_t os_uptime_ns(void) {
  return read_clock(CLOCK_BOOTTIME);
}

void os_sleep_ns(uint64_t nanoseconds) {
  struct timespec span = {(time_t)(nanoseconds / OS_NS_PER_SECOND),
                          (long)(nanoseconds % OS_NS_PER_SECOND)};
  nanosleep(&span, NULL);
}

void os_yield(void) {
  sched_yield();
}

void *os_map(size_t size, size_t alignment, bool accessible) {
  size_t page = (size_t)sysconf(_SC_PAGESIZE);
  size_t slack = alignment > page ? alignment : 0;
  size = (size + page - 1) & ~(page - 1);
  char *mapped = mmap(NULL, size + slack, accessible ? PROT_READ | PROT_WRITE : PROT_NONE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) return NULL;
  size_t before = slack ? -(uintptr_t)mapped & (alignment - 1) : 0;
  if (before) munmap(mapped, before);
  if (slack) munmap(mapped + before + size, slack - before);
  if (accessible && size >= HUGE_PAGE) madvise(mapped + before, size, MADV_HUGEPAGE);
  return mapped + before;
}

void os_unmap(void *address, size_t size) {
  munmap(address, size);
}

const char *os_getenv(const char *name) {
  const char *value = secure_getenv(name);
  return value && *value ? value : NULL;
}

int os_find_home(const char *user, char *home, size_t size) {
  struct passwd entry;
  struct passwd *found = NULL;
  char strings[8192];
  int error = user[0] ? getpwnam_r(user, &entry, strings, sizeof strings, &found)
                      : getpwuid_r(getuid(), &entry, strings, sizeof strings, &found);
  if (!found) return error ? error : ENOENT;
  return (size_t)snprintf(home, size, "%s", entry.pw_dir) < size ? 0 : ENAMETOOLONG;
}

bool os_is_privileged(void) {
  return getauxval(AT_SECURE) != 0;
}

// The kernel puts the strings that it passes on between these two, at the top of the first stack.
const char *os_find_untrusted_variable(void) {
  for (char **entry = os_is_privileged() ? environ : NULL; entry && *entry; entry++) {
    uintptr_t address = (uintptr_t)*entry;
    if (address > getauxval(AT_RANDOM) && address < getauxval(AT_EXECFN)) return *entry;
  }
  return NULL;
}
