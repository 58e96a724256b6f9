// Getting a kernel from the cache, and from the compiler.
#include <stdio.h>

#include "base/os/clock.h"
#include "cli/bench/give_up.h"
#include "cli/bench/inputs.h"
#include "cli/bench/tested_device.h"

// A number that is new in the code makes a program that no cache has seen, the driver's included.
static struct resource build_with(uint32_t number) {
  char text[128];
  snprintf(text, sizeof text, "kernel void put(global uint *out) { *out = %uu; }\n", number);
  struct api *api = tested.apis[0];
  return api->calls->build(api, &(struct source){"put", .opencl_c = text});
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
  struct api *api = tested.apis[0];
  struct resource kernel = build_with(number);
  void *memory = api->calls->alloc(api, sizeof number);
  uint32_t found = ~number;
  anydev_range range = anydev_range_1d(1);
  api->calls->write(api, memory, &found, sizeof found);
  api->calls->launch(api, kernel.handle, &range, (anydev_arg[]){ANYDEV_PTR(memory)}, 1);
  api->calls->read(api, &found, memory, sizeof found);
  if (found != number) give_up("wrong result from anydev: %u, and not %u", found, number);
  api->calls->free(api, memory);
  api->calls->discard(api, kernel);
}

static void measure_cached_program(void) {
  anydev_cache_info cache = {.struct_size = sizeof cache};
  must(anydev_cache_get_info(&cache));
  if (!needs_opencl_c() || !needs(cache.is_enabled, "the settings turn the cache off") ||
      !needs(!cache.problem, cache.problem)) {
    return;
  }
  uint64_t now = os_date_ns();
  uint32_t warm = scramble((size_t)(now >> 32)) ^ (uint32_t)now;
  uint32_t cold = warm;
  record_race(&(struct race){.contenders = {{"anydev", build_again, .context = &warm},
                                            {"anydev, cold", build_anew, .context = &cold}}});
  check_program(warm);
  check_program(cold);
}

const struct work program_works[] = {
    {"program-cache", "a program from a warm cache", measure_cached_program},
    {0},
};
