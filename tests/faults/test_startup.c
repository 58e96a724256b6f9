// Every request for memory during start-up fails in turn. Start-up may then fail, and be tried
// again, but whenever it succeeds it finds all that it finds with no shortage.
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "sweep.h"

#define SUBJECT "[plugin subject]\npath = " PROXY_PLUGIN "\ninner = " FAKE_PLUGIN "\ndevices = 3\n"

enum { DESCRIPTION_SIZE = 4096 };

// Set by the first child, which sees no fault.
static char *expected;

static void describe_devices(FILE *description) {
  int count;
  STEP(anydev_device_count(&count));
  EXPECT(count == 3);
  for (int i = 0; i < count; i++) {
    anydev_device *device;
    STEP(anydev_device_from_index(i, &device));
    const anydev_device_info *info = anydev_device_get_info(device);
    fprintf(description, "%s %s %s %" PRIu64 " %u %x\n", info->id, info->name, info->vendor,
            info->memory_bytes, info->compute_units, info->formats);
  }
}

static void describe_the_rest(FILE *description) {
  int count;
  STEP(anydev_skipped_count(&count));
  for (int i = 0; i < count; i++) {
    fprintf(description, "%s %d\n", anydev_skipped_get(i)->name, anydev_skipped_get(i)->cause);
  }
  anydev_cache_info cache = {.struct_size = sizeof cache};
  STEP(anydev_cache_get_info(&cache));
  fprintf(description, "%s\n", cache.folder);
}

static void start(struct props *props) {
  char found[DESCRIPTION_SIZE];
  FILE *description = fmemopen(found, sizeof found, "w");
  describe_devices(description);
  if (!step_has_failed) describe_the_rest(description);
  TAKE(fclose(description));
  if (!expected[0]) stpcpy(expected, found);
  if (strcmp(found, expected) != 0) sweep_fail(format("it found %s", found), __LINE__);

  // After a probe elsewhere, this is what loads the plugin.
  anydev_device *device;
  STEP(anydev_device_find("subject:2", &device));
  STEP(anydev_alloc(device, ANYDEV_MEMORY_DEVICE, 1, &props->memory[0]));
}

static void start_with_a_cold_cache(struct props *props) {
  TAKE(start(props));
  STEP(anydev_cache_clear());
}

static void note_cache_hit(anydev_log_level level, const char *message, void *was_hit) {
  (void)level;
  if (strstr(message, "subject in the probe cache")) *(bool *)was_hit = true;
}

static const struct {
  const char *probe;
  void (*play)(struct props *props);
  bool hits_the_cache;
} ways[] = {
    {"inline", start, false},
    {"fresh", start, false},
    {"cached", start, true},
    {"cached", start_with_a_cold_cache, false},
};

// Relative paths, a folder of drop-ins, variables, a hidden device and a plugin that is missing.
static void configure(void) {
  write_text("config/anydev.conf", SUBJECT "[plugin cpu]\npath = " CPU_PLUGIN "\n");
  write_text("config/conf.d/missing.conf", "[plugin missing]\npath = no.so\nprobe = inline\n");
  ck_assert(chdir(scratch_path("")) == 0);
  setenv("ANYDEV_CONFIG", "config", 1);
  setenv("ANYDEV_CACHE_DIR", "cache", 1);
  setenv("ANYDEV_BACKEND", "subject, cpu, missing", 1);
  setenv("ANYDEV_DEVICE_SELECTOR", "!subject:1", 1);
}

LOOP_TEST(a_shortage_of_memory_hides_no_device, 2 * COUNT_OF(ways)) {
  expected =
      mmap(NULL, DESCRIPTION_SIZE + 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  ck_assert(expected != MAP_FAILED);
  bool *was_hit = (bool *)&expected[DESCRIPTION_SIZE];
  ASSERT_OK(anydev_log_add(ANYDEV_LOG_INFO, note_cache_hit, was_hit));
  configure();
  setenv("ANYDEV_PROBE", ways[_i / 2].probe, 1);
  struct scenario scenario = {ways[_i / 2].play, .includes_startup = true};
  ck_assert_int_gt(sweep(scenario, (struct fault){FAULT_HOST, ANYDEV_OK, _i % 2}), 100);
  ck_assert(*was_hit || !ways[_i / 2].hits_the_cache);
}

// A driver can say so for good, as CUDA's does under a limit on address space.
TEST(a_driver_that_is_short_of_memory_is_named_and_costs_only_its_own_devices) {
  configure();
  setenv("ANYDEV_PROBE", "inline", 1);
  injector.fault = (struct fault){FAULT_PLUGIN, ANYDEV_ERROR_OUT_OF_MEMORY, true};
  injector.is_armed = true;
  ck_assert_str_eq(listed_ids(), "cpu:0");
  ASSERT_CONTAINS(skipped_named("subject")->reason, "enumerate failed, as the test asked");
}
