// Ranges that no useful group size divides, beside round ones.
#include "cli/bench/inputs.h"
#include "cli/bench/job.h"
#include "cli/bench/tested_device.h"

enum { ADDEND = 3 };
enum scale { QUICK, SMALL, LARGE, SCALE_COUNT };

// By the number of dimensions: the prime sizes, and the round ones.
static const size_t sizes[3][SCALE_COUNT][2][3] = {
    {[QUICK] = {{1021, 1, 1}, {1024, 1, 1}},
     [SMALL] = {{1048573, 1, 1}, {1 << 20, 1, 1}},
     [LARGE] = {{16777213, 1, 1}, {1 << 24, 1, 1}}},
    {[QUICK] = {{257, 3, 1}, {256, 3, 1}},
     [SMALL] = {{1021, 1031, 1}, {1024, 1024, 1}},
     [LARGE] = {{4093, 4099, 1}, {4096, 4096, 1}}},
    {[QUICK] = {{257, 3, 2}, {256, 3, 2}},
     [SMALL] = {{257, 61, 67}, {256, 64, 64}},
     [LARGE] = {{257, 251, 263}, {256, 256, 256}}},
};

static float added_at(size_t index) {
  return input_at(0, index) + ADDEND;
}

static void race_sizes(const char *kernel, unsigned dims) {
  static const char *const names[] = {"anydev", "anydev, round"};
  if (!needs_kernels()) return;
  enum scale scale = tested.info->type == ANYDEV_DEVICE_GPU ? LARGE : SMALL;
  const struct source source = {.name = kernel};
  struct recipe recipes[2];
  struct job jobs[2];
  struct race race = {0};
  for (size_t i = 0; i < 2; i++) {
    const size_t *size = sizes[dims - 1][tested.is_quick ? QUICK : scale][i];
    size_t count = size[0] * size[1] * size[2];
    recipes[i] = (struct recipe){.output_count = count,
                                 .input_count = count,
                                 .inputs = 1,
                                 .source = &source,
                                 .range = {dims, .global = {size[0], size[1], size[2]}},
                                 .value = ADDEND,
                                 .step = job_launch,
                                 .expected = added_at};
    job_start(&jobs[i], &recipes[i], tested.apis[0]);
    race.contenders[i] = (struct contender){names[i], job_run, .context = &jobs[i]};
  }
  record_race(&race);
  job_check_and_end(&jobs[0]);
  job_check_and_end(&jobs[1]);
}

static void measure_1d(void) {
  race_sizes("add", 1);
}

static void measure_2d(void) {
  race_sizes("add_in_3d", 2);
}

static void measure_3d(void) {
  race_sizes("add_in_3d", 3);
}

static void measure_by_groups(void) {
  race_sizes("add_by_groups", 1);
}

const struct work prime_works[] = {
    {"prime-1d", "a = b + 3 over a prime range", measure_1d},
    {"prime-2d", "the same in two dimensions", measure_2d},
    {"prime-3d", "the same in three", measure_3d},
    {"prime-groups", "the same in one, with ids from the group's", measure_by_groups},
    {0},
};
