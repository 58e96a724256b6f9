// Getting a kernel from the cache, and from the compiler.
#include <stdio.h>
#include <time.h>

#include "cli/bench/data.h"
#include "cli/bench/session.h"
#include "cli/bench/works.h"

// A number that is new in the code makes a program that no cache has seen, the driver's included.
static struct resource build_with(uint32_t number) {
  char text[128];
  snprintf(text, sizeof text, "kernel void put(global uint *out) { *out = %uu; }\n", number);
  struct side *side = session.sides[0];
  return side->calls->build(side, &(struct source){"put", .opencl_c = text});
}

static void build_again(void *number, size_t repeats) {
  while (repeats--) {
    must(anydev_program_destroy(build_with(*(uint32_t *)number).owner));
  }
}

static void build_anew(void *number, size_t repeats) {
  while (repeats--) {
    ++*(uint32_t *)number;
    build_again(number, 1);
  }
}

static void check_program(uint32_t number) {
  struct side *side = session.sides[0];
  struct resource kernel = build_with(number);
  void *memory = side->calls->alloc(side, sizeof number);
  uint32_t found = ~number;
  anydev_range range = anydev_range_1d(1);
  side->calls->write(side, memory, &found, sizeof found);
  side->calls->launch(side, kernel.handle, &range, (anydev_arg[]){ANYDEV_PTR(memory)}, 1);
  side->calls->read(side, &found, memory, sizeof found);
  if (found != number) give_up("wrong result from anydev: %u, and not %u", found, number);
  side->calls->free(side, memory);
  side->calls->discard(side, kernel);
}

void measure_cached_program(void) {
  anydev_cache_info cache = {.struct_size = sizeof cache};
  must(anydev_cache_get_info(&cache));
  if (!needs_opencl_c() || !needs(cache.is_enabled, "the settings turn the cache off") ||
      !needs(!cache.problem, cache.problem)) {
    return;
  }
  struct timespec now;
  timespec_get(&now, TIME_UTC);
  uint32_t warm = scramble((size_t)now.tv_sec) ^ (uint32_t)now.tv_nsec;
  uint32_t cold = warm;
  session_race(&(struct race){.contenders = {{"anydev", build_again, .context = &warm},
                                             {"anydev, cold", build_anew, .context = &cold}}});
  check_program(warm);
  check_program(cold);
}
