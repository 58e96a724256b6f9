// Kernels that are C functions. They are also the one portable way to make queued work fail.
#include <string.h>

#include "conformance/suite.h"

// The table is gone by the time that the kernel runs.
static anydev_kernel *host_kernel(struct fixture *f, anydev_host_function function,
                                  void *user_data) {
  require_format(f, ANYDEV_FORMAT_HOST);
  anydev_host_kernel *table = new_plain_memory(sizeof *table);
  *table = (anydev_host_kernel){sizeof *table, "test", function, NULL, 0, user_data};
  anydev_program *program = new_program(f->device, ANYDEV_FORMAT_HOST, table, sizeof *table, NULL);
  memset(table, 0, sizeof *table);
  anydev_kernel *kernel;
  EXPECT_OK(anydev_kernel_get(program, "test", &kernel));
  return kernel;
}

// Fails if its share cuts through a work-group.
static int count_visits(const anydev_host_share *share) {
  const anydev_range *range = &share->range;
  for (int i = 0; i < 3; i++) {
    size_t local = range->local[i];
    if (local && (share->begin[i] % local || share->end[i] % local)) return 1;
  }
  for (size_t z = share->begin[2]; z < share->end[2]; z++) {
    for (size_t y = share->begin[1]; y < share->end[1]; y++) {
      for (size_t x = share->begin[0]; x < share->end[0]; x++) {
        ((uint32_t *)share->args[0])[(z * range->global[1] + y) * range->global[0] + x]++;
      }
    }
  }
  return 0;
}

static void shares_cover_each_work_item_once(struct fixture *f) {
  enum { ITEMS = 720 };
  static const anydev_range ranges[] = {
      {3, {12, 10, 6}, {0}}, {2, {24, 30}, {0}}, {1, {ITEMS}, {0}}, {3, {12, 10, 6}, {3, 1, 2}}};
  anydev_kernel *kernel = host_kernel(f, count_visits, NULL);
  uint32_t *visits = new_memory(f->device, ANYDEV_MEMORY_SHARED, sizeof(uint32_t[2 * ITEMS]));
  bool takes_groups = !f->info->max_group_size || f->info->max_group_size >= 6;
  for (size_t i = 0; i < COUNT_OF(ranges) - !takes_groups; i++) {
    memset(visits, 0, sizeof(uint32_t[2 * ITEMS]));
    EXPECT_OK(anydev_launch(f->queue, kernel, &ranges[i], ARGS(ANYDEV_PTR(visits))));
    EXPECT_OK(anydev_queue_sync(f->queue));
    for (size_t at = 0; at < 2 * ITEMS; at++) {
      EXPECT_EQUAL(visits[at], at < ITEMS);
    }
  }
}

struct record {
  uint64_t words[9];
};

static int echo(const anydev_host_share *share) {
  uint64_t *out = share->args[0];
  out[0] = *(uint8_t *)share->args[1];
  out[1] = ((struct record *)share->args[2])->words[8];
  out[2] = (uintptr_t)share->args[3];
  out[3] = share->arg_count;
  out[4] = (uintptr_t)share->user_data;
  return 0;
}

static void values_null_pointers_and_user_data_arrive(struct fixture *f) {
  anydev_kernel *kernel = host_kernel(f, echo, f);
  uint64_t *out = new_memory(f->device, ANYDEV_MEMORY_SHARED, sizeof(uint64_t[5]));
  uint8_t narrow = 200;
  struct record wide = {.words[8] = 5000000000};
  EXPECT_OK(LAUNCH(f->queue, kernel, 1, ANYDEV_PTR(out), ANYDEV_VALUE(narrow), ANYDEV_VALUE(wide),
                   ANYDEV_PTR(NULL)));
  EXPECT_OK(anydev_queue_sync(f->queue));
  const uint64_t expected[] = {200, 5000000000, 0, 4, (uintptr_t)f};
  for (size_t i = 0; i < COUNT_OF(expected); i++) {
    EXPECT_EQUAL(out[i], expected[i]);
  }
}

static int pass_through_local_memory(const anydev_host_share *share) {
  volatile uint32_t *first = share->args[1];
  volatile uint32_t *second = share->args[2];
  if (!first || !second) return 1;
  for (size_t i = share->begin[0]; i < share->end[0]; i++) {
    first[i % 16] = (uint32_t)i;
    second[i % 16] = 10;
    ((uint32_t *)share->args[0])[i] = first[i % 16] + second[i % 16];
  }
  return 0;
}

static void each_local_argument_has_its_own_memory(struct fixture *f) {
  anydev_kernel *kernel = host_kernel(f, pass_through_local_memory, NULL);
  if (!f->info->local_memory_bytes) end_case(SKIPPED, "the device lists no local memory");
  void *out = new_memory(f->device, ANYDEV_MEMORY_DEVICE, sizeof(uint32_t[512]));
  EXPECT_OK(LAUNCH(f->queue, kernel, 512, ANYDEV_PTR(out), ANYDEV_LOCAL(64), ANYDEV_LOCAL(64)));
  expect_sequence(f->queue, out, 512, 10);
}

static int refuse(const anydev_host_share *share) {
  (void)share;
  return 7;
}

static void a_failure_stays_until_its_queue_is_synced(struct fixture *f) {
  anydev_kernel *kernel = host_kernel(f, refuse, NULL);
  anydev_queue *other = new_queue(f->device, 0);
  EXPECT_OK(LAUNCH(f->queue, kernel, 1, UINT(0)));
  EXPECT_ERROR(anydev_event_wait(new_event(f->queue), ANYDEV_FOREVER), BACKEND, f->info->id);
  EXPECT_OK(anydev_queue_sync(other));
  EXPECT_ERROR(anydev_device_sync(f->device), BACKEND, f->info->id);
  EXPECT_ERROR(anydev_queue_sync(f->queue), BACKEND, f->info->id);
  EXPECT_OK(anydev_queue_sync(f->queue));
  void *word = new_memory(f->device, ANYDEV_MEMORY_DEVICE, 4);
  EXPECT_OK(anydev_fill(f->queue, word, &(uint32_t){3}, 4, 4));
  expect_sequence(f->queue, word, 1, 3);
  EXPECT_OK(anydev_queue_sync(f->queue));
}

static void an_event_keeps_its_failure_and_passes_it_on(struct fixture *f) {
  anydev_kernel *kernel = host_kernel(f, refuse, NULL);
  anydev_queue *other = new_queue(f->device, 0);
  anydev_event *before = new_event(f->queue);
  EXPECT_OK(LAUNCH(f->queue, kernel, 1, UINT(0)));
  anydev_event *after = new_event(f->queue);
  EXPECT_OK(anydev_queue_wait_event(other, after));
  EXPECT_OK(LAUNCH(f->queue, kernel, 1, UINT(0)));
  EXPECT_ERROR(anydev_queue_sync(f->queue), BACKEND, f->info->id);
  EXPECT_ERROR(anydev_queue_sync(other), BACKEND, f->info->id);
  EXPECT_OK(anydev_event_wait(before, ANYDEV_FOREVER));
  EXPECT_ERROR(anydev_event_wait(after, ANYDEV_FOREVER), BACKEND, f->info->id);
}

const struct behaviour host_function_behaviours[] = {
    BEHAVIOUR(shares_cover_each_work_item_once),
    BEHAVIOUR(values_null_pointers_and_user_data_arrive),
    BEHAVIOUR(each_local_argument_has_its_own_memory),
    BEHAVIOUR(a_failure_stays_until_its_queue_is_synced),
    BEHAVIOUR(an_event_keeps_its_failure_and_passes_it_on),
    {NULL, NULL},
};
