// The stacks or variables of work-items that meet at barriers. Each thread keeps one mapping for
// them, of which only the pages that are touched take memory.
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "plugins/cpu/module.h"

// Beyond the kernel's own frames: for libm, printf and the application's signal handlers.
enum { SPARE_BYTES = 64 << 10, PAGE = 4096, STAGGER = 7 * 64 };

struct mapping {
  char *start;
  size_t size;
};

// The key, or -1. Whoever creates it releases it to those who then use it.
static _Atomic int64_t shared_key = -1;

static void release(void *context) {
  struct mapping *mapping = context;
  if (mapping->size) munmap(mapping->start, mapping->size);
  free(mapping);
}

// Unlike pthread_once, this tries again after a failure.
static bool find_key(pthread_key_t *key) {
  int64_t known = atomic_load(&shared_key);
  if (known < 0) {
    if (pthread_key_create(key, release) != 0) return false;
    if (atomic_compare_exchange_strong(&shared_key, &known, *key)) return true;
    pthread_key_delete(*key);
  }
  *key = (pthread_key_t)known;
  return true;
}

static char *obtain(size_t size) {
  pthread_key_t key;
  if (!find_key(&key)) return NULL;
  struct mapping *mapping = pthread_getspecific(key);
  if (mapping && mapping->size >= size) return mapping->start;
  struct mapping *larger = calloc(1, sizeof *larger);
  if (!larger) return NULL;
  larger->start =
      mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (larger->start != MAP_FAILED) larger->size = size;
  if (!larger->size || pthread_setspecific(key, larger) != 0) {
    release(larger);
    return NULL;
  }
  madvise(larger->start, size, MADV_NOHUGEPAGE);
  if (mapping) release(mapping);
  return larger->start;
}

// Stacks that were whole pages apart would all have their tops in the same few cache sets.
struct module_stacks module_stacks_for(size_t stack_bytes) {
  size_t pages = (stack_bytes + SPARE_BYTES) / PAGE | 1;
  return (struct module_stacks){pages * PAGE + STAGGER, obtain};
}
