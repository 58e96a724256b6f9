// Global offsets, and sizes that suit no work-group.
#include <string.h>

#include "conformance/suite.h"
#include "ranges_kernels.h"

struct trial {
  const char *kernel;
  anydev_range range;
  size_t offset[3];
};

static anydev_program *new_ranges_program(const struct fixture *f) {
  require_format(f, OWN_KERNELS_FORMAT);
  return new_program(f->device, OWN_KERNELS_FORMAT, ranges_kernels, ranges_kernels_size, NULL);
}

// Submits a trial, or records it, and returns the words that it will count in.
static uint32_t *submit(struct fixture *f, anydev_program *program, const struct trial *trial) {
  const size_t *global = trial->range.global;
  size_t bytes = (global[0] * global[1] * global[2] + 1) * sizeof(uint32_t);
  uint32_t *counts = new_memory(f->device, ANYDEV_MEMORY_DEVICE, bytes);
  uint64_t *range = new_memory(f->device, ANYDEV_MEMORY_DEVICE, sizeof(uint64_t[6]));
  EXPECT_OK(anydev_fill(f->queue, counts, "", 1, bytes));
  for (size_t i = 0; i < 6; i++) {
    uint64_t value = i < 3 ? global[i] : trial->offset[i - 3];
    EXPECT_OK(anydev_fill(f->queue, range + i, &value, sizeof value, sizeof value));
  }
  anydev_kernel *kernel;
  EXPECT_OK(anydev_kernel_get(program, trial->kernel, &kernel));
  anydev_arg args[] = {ANYDEV_PTR(counts), ANYDEV_PTR(range), ANYDEV_LOCAL(8)};
  size_t arg_count = strcmp(trial->kernel, "meets_its_group") == 0 ? 3 : 2;
  EXPECT_OK(skip_if_unsupported(
      anydev_launch_offset(f->queue, kernel, &trial->range, trial->offset, args, arg_count)));
  return counts;
}

static void expect_each_once(struct fixture *f, const uint32_t *counts, const struct trial *trial) {
  const size_t *global = trial->range.global;
  size_t items = global[0] * global[1] * global[2];
  uint32_t *seen = new_plain_memory((items + 1) * sizeof *seen);
  EXPECT_OK(anydev_copy(f->queue, seen, counts, (items + 1) * sizeof *seen));
  if (seen[items]) end_case(FAILED, "%s ran outside its range of %zu", trial->kernel, items);
  for (size_t i = 0; i < items; i++) {
    if (seen[i] == 1) continue;
    end_case(FAILED, "%s: work-item %zu of %zu counted %u", trial->kernel, i, items, seen[i]);
  }
}

static void run_trials(struct fixture *f, const struct trial *trials, size_t count) {
  anydev_program *program = new_ranges_program(f);
  for (const struct trial *trial = trials; trial < trials + count; trial++) {
    expect_each_once(f, submit(f, program, trial), trial);
  }
}

static const struct trial primes[] = {
    {"sees_ids", {1, {2053, 1, 1}, {0}}, {0}},       {"sees_ids", {2, {263, 5, 1}, {0}}, {0}},
    {"sees_sizes", {1, {2053, 1, 1}, {0}}, {0}},     {"sees_sizes", {3, {1, 3, 269}, {0}}, {0}},
    {"sees_groups", {1, {2053, 1, 1}, {0}}, {0}},    {"sees_groups", {2, {2, 521, 1}, {0}}, {0}},
    {"meets_its_group", {1, {2053, 1, 1}, {0}}, {0}}};

static void a_prime_size_shows_nothing_of_how_it_is_run(struct fixture *f) {
  run_trials(f, primes, COUNT_OF(primes));
}

static const struct trial offsets[] = {{"sees_sizes", {1, {2053, 1, 1}, {0}}, {77}},
                                       {"sees_sizes", {3, {12, 10, 6}, {3, 5, 2}}, {0, 1000001, 3}},
                                       {"sees_groups", {3, {12, 10, 6}, {3, 5, 2}}, {7, 0, 100}},
                                       {"sees_groups", {1, {2053, 1, 1}, {0}}, {5}},
                                       {"meets_its_group", {2, {64, 2, 1}, {16, 1, 1}}, {9, 4}}};

static void an_offset_moves_the_global_ids_and_no_group(struct fixture *f) {
  run_trials(f, offsets, COUNT_OF(offsets));
}

// One graph takes each range in turn.
static void ranges_and_offsets_can_be_recorded_and_updated(struct fixture *f) {
  anydev_program *program = new_ranges_program(f);
  // A driver may only say at a launch that it has no offsets.
  submit(f, program, offsets);
  const struct trial *trials[] = {&primes[2],  &offsets[0], &offsets[1], &primes[3],
                                  &offsets[4], &primes[6],  &primes[4],  &offsets[2]};
  anydev_graph *graph = NULL;
  for (size_t i = 0; i < COUNT_OF(trials); i++) {
    EXPECT_OK(anydev_graph_begin(f->queue));
    uint32_t *counts = submit(f, program, trials[i]);
    if (graph) EXPECT_OK(anydev_graph_update(f->queue, graph));
    if (!graph) graph = new_graph(f->queue);
    EXPECT_OK(anydev_graph_launch(f->queue, graph));
    expect_each_once(f, counts, trials[i]);
  }
}

static anydev_status iota_from(struct fixture *f, void *words, size_t count, const size_t *offset) {
  return anydev_launch_offset(f->queue, basic_kernel(f, "iota"), &(anydev_range){1, {count}, {0}},
                              offset, ARGS(ANYDEV_PTR(words), UINT(offset ? 500 : 0)));
}

static void an_offset_runs_only_its_part_of_an_array(struct fixture *f) {
  uint32_t *words = new_memory(f->device, ANYDEV_MEMORY_DEVICE, sizeof(uint32_t[100]));
  EXPECT_OK(iota_from(f, words, 100, NULL));
  EXPECT_OK(iota_from(f, words, 10, &(size_t){0}));
  EXPECT_ERROR(iota_from(f, words, 10, &(size_t){PTRDIFF_MAX - 9}), INVALID_ARGUMENT, "offset[0]");
  EXPECT_ERROR(iota_from(f, words, 10, &(size_t){SIZE_MAX}), INVALID_ARGUMENT, "offset[0]");
  EXPECT_OK(skip_if_unsupported(iota_from(f, words, 30, &(size_t){41})));
  expect_sequence(f->queue, words, 10, 500);
  expect_sequence(f->queue, words + 10, 31, 10);
  expect_sequence(f->queue, words + 41, 30, 541);
  expect_sequence(f->queue, words + 71, 29, 71);
}

const struct behaviour range_behaviours[] = {
    BEHAVIOUR(an_offset_runs_only_its_part_of_an_array),
    BEHAVIOUR(an_offset_moves_the_global_ids_and_no_group),
    BEHAVIOUR(a_prime_size_shows_nothing_of_how_it_is_run),
    BEHAVIOUR(ranges_and_offsets_can_be_recorded_and_updated),
    {NULL, NULL},
};
