// The stacks of work-items that meet at barriers. Each thread keeps one mapping for them, of which
// only the pages that are touched take memory.
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "cpu/module.h"

// Beyond the kernel's own frames: for libm, printf and the application's signal handlers.
enum { SPARE_BYTES = 64 << 10, PAGE = 4096, STAGGER = 7 * 64 };

struct mapping {
  char *start;
  size_t size;
};

static pthread_key_t key;
static bool has_key;

static void release(void *context) {
  struct mapping *mapping = context;
  if (mapping->size) munmap(mapping->start, mapping->size);
  free(mapping);
}

static void create_key(void) {
  has_key = pthread_key_create(&key, release) == 0;
}

static char *obtain(size_t size) {
  struct mapping *mapping = has_key ? pthread_getspecific(key) : NULL;
  if (mapping && mapping->size >= size) return mapping->start;
  struct mapping *larger = has_key ? calloc(1, sizeof *larger) : NULL;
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
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, create_key);
  size_t pages = (stack_bytes + SPARE_BYTES) / PAGE | 1;
  return (struct module_stacks){pages * PAGE + STAGGER, obtain};
}
