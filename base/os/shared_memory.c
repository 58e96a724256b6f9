#include "base/os/shared_memory.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/macros.h"
#include "base/numbers.h"
#include "base/os/clock.h"

enum { RESERVED = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE };

// ---- Files

int os_shared_create(const char *name, int *file) {
  int created = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING);
  if (created < 0) return errno;
  fcntl(created, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_SEAL);
  *file = fcntl(created, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  int error = *file < 0 ? errno : 0;
  close(created);
  return error;
}

// Passing the limit would raise SIGXFSZ.
int os_shared_grow(int file, uint64_t size) {
  struct stat now;
  if (fstat(file, &now) != 0) return errno;
  if ((uint64_t)now.st_size >= size) return 0;
  struct rlimit limit;
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && size > limit.rlim_cur) return EFBIG;
  return ftruncate(file, (off_t)size) == 0 ? 0 : errno;
}

static int copy_written_pages(int to, int from) {
  TRY(os_shared_grow(to, (uint64_t)lseek(from, 0, SEEK_END)));
  for (off_t at = 0; (at = lseek(from, at, SEEK_DATA)) >= 0;) {
    off_t end = lseek(from, at, SEEK_HOLE);
    lseek(to, at, SEEK_SET);
    if (sendfile(to, from, &at, (size_t)(end - at)) < 0 && errno != EINTR) return errno;
  }
  return 0;
}

int os_shared_duplicate(const char *name, int file, int *copy) {
  TRY(os_shared_create(name, copy));
  int error = copy_written_pages(*copy, file);
  if (error) close(*copy);
  return error;
}

void os_shared_discard(int file, uint64_t offset, size_t size) {
  fallocate(file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)offset, (off_t)size);
}

void os_shared_close(int file) {
  close(file);
}

static int map(int file, uint64_t offset, void *address, size_t size, int flags) {
  void *mapped = mmap(address, size, PROT_READ | PROT_WRITE, flags, file, (off_t)offset);
  return mapped == MAP_FAILED ? errno : 0;
}

int os_shared_map(int file, uint64_t offset, void *address, size_t size) {
  return map(file, offset, address, size, MAP_FIXED | MAP_SHARED);
}

int os_shared_map_privately(int file, uint64_t offset, void *address, size_t size) {
  return map(file, offset, address, size, MAP_FIXED | MAP_PRIVATE | MAP_NORESERVE);
}

// ---- Addresses

// The system fills the address space from the top down. This is reserved so that it goes on below.
static struct { uintptr_t start, end; } clearing;

static bool is_in_clearing(const void *address, size_t size) {
  return (uintptr_t)address >= clearing.start && (uintptr_t)address + size <= clearing.end;
}

size_t os_page_size(void) {
  return (size_t)sysconf(_SC_PAGESIZE);
}

int os_claim_range(void *address, size_t size) {
  if (is_in_clearing(address, size)) return 0;
  void *mapped = mmap(address, size, PROT_NONE, RESERVED | MAP_FIXED_NOREPLACE, -1, 0);
  if (mapped == MAP_FAILED) return errno;
  if (mapped == address) return 0;
  munmap(mapped, size); // Linux before 4.17 takes the address as a hint
  return EEXIST;
}

void os_release_range(void *address, size_t size) {
  if (is_in_clearing(address, size)) {
    (void)mmap(address, size, PROT_NONE, RESERVED | MAP_FIXED, -1, 0);
  } else {
    munmap(address, size);
  }
}

static uint64_t random_below(uint64_t limit) {
  uint64_t now = os_now_ns();
  return hash_bytes(&now, sizeof now) % limit;
}

char *os_pick_address_below(char *top, size_t distance, size_t alignment) {
  return top - round_up(distance + random_below(distance), alignment);
}

// The distance is random so that several such processes miss each other too. It shrinks to fit a
// small address space, and is none where that is rationed.
void os_keep_clear_of(uintptr_t address) {
  const uint64_t gib = 1 << 30;
  const size_t probe_size = 64 << 20; // more than any hole among the libraries
  struct rlimit limit;
  if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur != RLIM_INFINITY) return;
  char *probe = mmap(NULL, probe_size, PROT_NONE, RESERVED, -1, 0);
  if (probe == MAP_FAILED) return;
  munmap(probe, probe_size);
  uintptr_t end = (uintptr_t)probe + probe_size;
  for (uint64_t gibs = 1024 + random_below(8192); gibs; gibs /= 2) {
    if (gibs * gib >= address) continue;
    uintptr_t start = address - (uintptr_t)(gibs * gib);
    if (start >= end) return;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    if (os_claim_range((void *)start, end - start) != 0) continue;
    clearing.start = start;
    clearing.end = end;
    return;
  }
}
