#include "support/os.h"

#include <linux/membarrier.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { NS_PER_SECOND = 1000000000, HUGE_PAGE = 2 << 20 };

bool os_at_thread_exit(void (*finish)(void *), void *state) {
  static os_mutex lock = OS_MUTEX_INIT;
  static pthread_key_t key;
  static bool has_key;
  os_lock(&lock);
  if (!has_key) has_key = pthread_key_create(&key, finish) == 0;
  bool registered = has_key && pthread_setspecific(key, state) == 0;
  os_unlock(&lock);
  return registered;
}

bool os_barrier_all_threads(void) {
  if (syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0) == 0) return true;
  return syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) == 0 &&
         syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0) == 0;
}

uint64_t os_now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

void os_sleep_ns(uint64_t nanoseconds) {
  struct timespec span = {(time_t)(nanoseconds / NS_PER_SECOND),
                          (long)(nanoseconds % NS_PER_SECOND)};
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

bool os_is_privileged(void) {
  return getauxval(AT_SECURE) != 0;
}
