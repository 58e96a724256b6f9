// Getting a kernel from the cache, from a bundle, and from the compiler.
#include <stdio.h>

#include "base/os/clock.h"
#include "cli/bench/give_up.h"
#include "cli/bench/inputs.h"
#include "cli/bench/tested_device.h"
#include "put_kernel.h"

extern const char put_source[]; // put.cl, embedded by the build

enum { NUMBER_IN_BUNDLE = 7 };

// A number that is new in the code makes a program that no cache has seen, the driver's included.
static anydev_program *build_with(uint32_t number) {
  char text[512];
  snprintf(text, sizeof text, "#define NUMBER %uu\n%s", number, put_source);
  anydev_program *program;
  must(anydev_program_create(tested.device, ANYDEV_FORMAT_OPENCL_C, text, 0, NULL, &program));
  return program;
}

static anydev_program *load_bundle(void) {
  anydev_program *program;
  must(anydev_program_create(tested.device, OWN_KERNELS_FORMAT, put_kernel, put_kernel_size, NULL,
                             &program));
  return program;
}

static void build_again(void *number, size_t repeats) {
  while (repeats--) {
    must(anydev_program_destroy(build_with(*(uint32_t *)number)));
  }
}

static void build_anew(void *number, size_t repeats) {
  while (repeats--) {
    ++*(uint32_t *)number;
    build_again(number, 1);
  }
}

static void load_again(void *unused, size_t repeats) {
  (void)unused;
  while (repeats--) {
    must(anydev_program_destroy(load_bundle()));
  }
}

static void check_and_destroy(anydev_program *program, uint32_t number) {
  struct api *api = tested.apis[0];
  anydev_kernel *kernel;
  must(anydev_kernel_get(program, "put", &kernel));
  void *memory = api->calls->alloc(api, sizeof number);
  uint32_t found = ~number;
  anydev_range range = anydev_range_1d(1);
  api->calls->write(api, memory, &found, sizeof found);
  api->calls->launch(api, kernel, &range, (anydev_arg[]){ANYDEV_PTR(memory)}, 1);
  api->calls->read(api, &found, memory, sizeof found);
  if (found != number) give_up("wrong result from anydev: %u, and not %u", found, number);
  api->calls->free(api, memory);
  must(anydev_program_destroy(program));
}

static uint32_t new_number(void) {
  uint64_t now = os_date_ns();
  return scramble((size_t)(now >> 32)) ^ (uint32_t)now;
}

static void race_cold_builds(struct contender contender) {
  uint32_t cold = new_number();
  record_race(
      &(struct race){.contenders = {contender, {"anydev, cold", build_anew, .context = &cold}}});
  check_and_destroy(build_with(cold), cold);
}

static void measure_cached_program(void) {
  anydev_cache_info cache = {.struct_size = sizeof cache};
  must(anydev_cache_get_info(&cache));
  if (!needs_opencl_c() || !needs(cache.is_enabled, "the settings turn the cache off") ||
      !needs(!cache.problem, cache.problem)) {
    return;
  }
  uint32_t warm = ~new_number();
  race_cold_builds((struct contender){"anydev", build_again, .context = &warm});
  check_and_destroy(build_with(warm), warm);
}

static void measure_bundle(void) {
  if (!needs_opencl_c() ||
      !needs(OWN_KERNELS_ARE_BUNDLES, "anydev was built without its compiler")) {
    return;
  }
  race_cold_builds((struct contender){"anydev", .run = load_again});
  check_and_destroy(load_bundle(), NUMBER_IN_BUNDLE);
}

const struct work program_works[] = {
    {"program-cache", "a program from a warm cache", measure_cached_program},
    {"program-bundle", "a program from a bundle", measure_bundle},
    {0},
};
