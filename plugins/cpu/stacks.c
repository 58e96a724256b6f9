// The stacks or variables of work-items that meet at barriers. Each thread keeps one mapping for
// them, of which only the pages that are touched take memory. Guard pages would take two mappings
// for each stack, so there are none: stacks are sized from the compiler's report of its frames.
#include "base/os/memory.h"
#include "base/os/thread.h"
#include "plugins/cpu/module.h"

// Beyond the kernel's own frames: for libm, printf and the application's signal handlers.
enum { SPARE_BYTES = 64 << 10, PAGE = 4096, STAGGER = 7 * 64 };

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
struct module_stacks module_stacks_for(size_t stack_bytes) {
  size_t pages = (stack_bytes + SPARE_BYTES) / PAGE | 1;
  return (struct module_stacks){pages * PAGE + STAGGER, obtain};
}
