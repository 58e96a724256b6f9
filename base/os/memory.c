#include "base/os/memory.h"

#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

enum { HUGE_PAGE = 2 << 20 };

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

void *os_map_sparse(size_t size) {
  void *mapped =
      mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapped == MAP_FAILED) return NULL;
  madvise(mapped, size, MADV_NOHUGEPAGE);
  return mapped;
}

void os_discard(void *address, size_t size) {
  madvise(address, size, MADV_DONTNEED);
}

void *os_map_for_children(size_t size) {
  void *mapped = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  return mapped == MAP_FAILED ? NULL : mapped;
}

void os_unmap(void *address, size_t size) {
  munmap(address, size);
}
