// The memory that a compiled kernel has for its variables. Each thread keeps one mapping for it, of
// which only the pages that are touched take memory.
#include "base/os/memory.h"
#include "base/os/thread.h"
#include "plugins/cpu/cpu.h"

enum {
  MAX_KEPT_BYTES = 128 << 20,
  SPARE_STACK_BYTES = 64 << 10, // for libm, printf and the application's signal handlers
  PAGE = 4096,
  STAGGER = 7 * 64,
};

static OS_THREAD_LOCAL struct {
  char *start;
  size_t size;
} mapping;

static void release(void *unused) {
  (void)unused;
  if (mapping.size) os_unmap(mapping.start, mapping.size);
  mapping.size = 0;
}

static char *obtain(size_t size) {
  if (mapping.size >= size) return mapping.start;
  char *larger = os_at_thread_exit(release, &mapping) ? os_map_sparse(size) : NULL;
  if (!larger) return NULL;
  release(NULL);
  mapping.start = larger;
  mapping.size = size;
  return larger;
}

// Stacks that were whole pages apart would all have their tops in the same few cache sets.
struct module_scratch scratch_for_module(size_t stack_bytes) {
  size_t pages = (stack_bytes + SPARE_STACK_BYTES) / PAGE | 1;
  return (struct module_scratch){pages * PAGE + STAGGER, obtain};
}

void scratch_trim(void) {
  if (mapping.size > MAX_KEPT_BYTES) release(NULL);
}
