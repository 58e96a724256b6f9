// Ranges, arguments, and the memory that kernels see.
#include <string.h>

#include "conformance/suite.h"

static void a_kernel_writes_every_kind_of_memory(struct fixture *f) {
  for (size_t i = 0; i < COUNT_OF(all_kinds); i++) {
    void *words = new_memory(f->device, all_kinds[i], 4000);
    EXPECT_OK(LAUNCH(f->queue, basic_kernel(f, "iota"), 1000, ANYDEV_PTR(words), UINT(i)));
    expect_sequence(f->queue, words, 1000, (uint32_t)i);
  }
}

static void the_host_and_kernels_take_turns_on_shared_and_host_memory(struct fixture *f) {
  for (size_t i = 1; i < COUNT_OF(all_kinds); i++) {
    uint32_t *words = new_memory(f->device, all_kinds[i], 12);
    memset(words, 0, 12);
    for (int turn = 0; turn < 3; turn++) {
      words[0] += 100;
      words[2]++;
      EXPECT_OK(LAUNCH(f->queue, basic_kernel(f, "add"), 2, ANYDEV_PTR(words), ANYDEV_PTR(words),
                       UINT(1)));
      if (turn == 0) EXPECT_OK(anydev_queue_sync(f->queue));
      if (turn == 1) EXPECT_OK(anydev_event_wait(new_event(f->queue), ANYDEV_FOREVER));
      if (turn == 2) EXPECT_OK(anydev_device_sync(f->device));
    }
    EXPECT(words[0] == 303 && words[1] == 3 && words[2] == 3);
  }
}

static void the_host_may_use_one_allocation_while_a_kernel_has_its_neighbour(struct fixture *f) {
  uint32_t rounds = slow_rounds(f);
  uint32_t *busy = new_memory(f->device, ANYDEV_MEMORY_SHARED, 4);
  uint32_t *idle = new_memory(f->device, ANYDEV_MEMORY_SHARED, 4);
  *busy = 1;
  *idle = 2;
  EXPECT_OK(LAUNCH(f->queue, basic_kernel(f, "churn"), 1, ANYDEV_PTR(busy), UINT(rounds)));
  *idle = 3;
  EXPECT_OK(anydev_queue_sync(f->queue));
  EXPECT(*busy == churned(1, rounds) && *idle == 3);
}

static void two_queues_can_write_halves_of_one_allocation(struct fixture *f) {
  size_t half = f->info->arg_alignment > 256 ? f->info->arg_alignment : 256;
  uint32_t *words = new_memory(f->device, ANYDEV_MEMORY_SHARED, 8 * half);
  anydev_queue *other = new_queue(f->device, 0);
  EXPECT_OK(LAUNCH(f->queue, basic_kernel(f, "iota"), half, ANYDEV_PTR(words), UINT(0)));
  EXPECT_OK(LAUNCH(other, basic_kernel(f, "iota"), half, ANYDEV_PTR(words + half), UINT(half)));
  EXPECT_OK(anydev_queue_sync(other));
  EXPECT_OK(anydev_queue_sync(f->queue));
  for (size_t i = 0; i < 2 * half; i++) {
    EXPECT_EQUAL(words[i], i);
  }
}

static void a_pointer_may_have_an_aligned_offset(struct fixture *f) {
  size_t offset = f->info->arg_alignment > 4 ? f->info->arg_alignment : 4;
  char *memory = new_memory(f->device, ANYDEV_MEMORY_DEVICE, offset + 400);
  anydev_kernel *iota = basic_kernel(f, "iota");
  EXPECT_OK(anydev_fill(f->queue, memory, &(uint32_t){77}, 4, offset));
  EXPECT_OK(LAUNCH(f->queue, iota, 100, ANYDEV_PTR(memory + offset), UINT(78)));
  expect_sequence(f->queue, memory + offset - 4, 101, 77);
  if (f->info->arg_alignment == 1) return;
  EXPECT_ERROR(LAUNCH(f->queue, iota, 1, ANYDEV_PTR(memory + 1), UINT(0)), INVALID_ARGUMENT,
               "arg_alignment");
}

static void the_global_size_is_never_rounded_up(struct fixture *f) {
  static const size_t sizes[] = {0, 1, 257, 10007};
  uint32_t *words = new_memory(f->device, ANYDEV_MEMORY_SHARED, sizeof(uint32_t[11000]));
  for (size_t i = 0; i < COUNT_OF(sizes); i++) {
    memset(words, 0, sizeof(uint32_t[11000]));
    EXPECT_OK(LAUNCH(f->queue, basic_kernel(f, "iota"), sizes[i], ANYDEV_PTR(words), UINT(1)));
    EXPECT_OK(anydev_queue_sync(f->queue));
    for (size_t at = 0; at < 11000; at++) {
      EXPECT_EQUAL(words[at], at < sizes[i] ? at + 1 : 0);
    }
  }
}

static void values_are_read_before_the_launch_returns(struct fixture *f) {
  enum { COUNT = 20 };
  uint32_t rounds = slow_rounds(f);
  uint32_t *words = new_memory(f->device, ANYDEV_MEMORY_DEVICE, 8);
  EXPECT_OK(anydev_fill(f->queue, words, "", 1, 8));
  EXPECT_OK(LAUNCH(f->queue, basic_kernel(f, "churn"), 1, ANYDEV_PTR(words), UINT(rounds)));
  uint32_t amount = 1;
  for (; amount <= COUNT; amount++) {
    EXPECT_OK(LAUNCH(f->queue, basic_kernel(f, "add"), 1, ANYDEV_PTR(words), ANYDEV_PTR(words),
                     ANYDEV_VALUE(amount)));
  }
  expect_sequence(f->queue, words, 1, churned(0, rounds) + COUNT * (COUNT + 1) / 2);
}

static void bad_ranges_are_refused(struct fixture *f) {
  anydev_kernel *iota = basic_kernel(f, "iota");
  anydev_arg args[] = {ANYDEV_PTR(new_memory(f->device, ANYDEV_MEMORY_DEVICE, 4096)), UINT(0)};
  size_t too_many = 2 * f->info->max_group_size;
  const struct {
    anydev_range range;
    const char *mention;
  } cases[] = {
      {{0, {8}, {0}}, "dimensions"},
      {{4, {8, 1, 1}, {0}}, "dimensions"},
      {{1, {10}, {4}}, "does not divide"},
      {{2, {8, 8}, {4, 0}}, "every local size"},
      {{3, {SIZE_MAX / 2, 4, 4}, {0}}, "work-items"},
      {{1, {too_many}, {too_many}}, "allows"},
  };
  for (size_t i = 0; i < COUNT_OF(cases) - (too_many == 0); i++) {
    EXPECT_ERROR(anydev_launch(f->queue, iota, &cases[i].range, args, 2), INVALID_ARGUMENT,
                 cases[i].mention);
  }
}

static void bad_arguments_are_refused_by_name(struct fixture *f) {
  anydev_kernel *iota = basic_kernel(f, "iota");
  anydev_arg memory = ANYDEV_PTR(new_memory(f->device, ANYDEV_MEMORY_DEVICE, 64));
  uint64_t wide = 0;
  EXPECT_ERROR(LAUNCH(f->queue, iota, 1, memory), INVALID_ARGUMENT, "takes 2 arguments, not 1");
  EXPECT_ERROR(LAUNCH(f->queue, iota, 1, memory, ANYDEV_VALUE(wide)), INVALID_ARGUMENT,
               "kernel \"iota\" argument 1 is 8 bytes, the kernel takes 4 (uint)");
  EXPECT_ERROR(LAUNCH(f->queue, iota, 1, ANYDEV_VALUE(wide), UINT(0)), INVALID_ARGUMENT,
               "argument 0 is a value, the kernel takes a pointer");
  EXPECT_ERROR(LAUNCH(f->queue, iota, 1, memory, memory), INVALID_ARGUMENT,
               "argument 1 is a pointer");
  EXPECT_ERROR(LAUNCH(f->queue, iota, 1, ANYDEV_LOCAL(4), UINT(0)), INVALID_ARGUMENT,
               "local memory");
  EXPECT_ERROR(LAUNCH(f->queue, iota, 1, ANYDEV_PTR(&wide), UINT(0)), INVALID_ARGUMENT,
               "not inside a live allocation");
  EXPECT_OK(LAUNCH(f->queue, iota, 16, memory, UINT(4)));
  expect_sequence(f->queue, memory.data, 16, 4);
}

const struct behaviour kernel_behaviours[] = {
    BEHAVIOUR(a_kernel_writes_every_kind_of_memory),
    BEHAVIOUR(the_host_and_kernels_take_turns_on_shared_and_host_memory),
    BEHAVIOUR(the_host_may_use_one_allocation_while_a_kernel_has_its_neighbour),
    BEHAVIOUR(two_queues_can_write_halves_of_one_allocation),
    BEHAVIOUR(a_pointer_may_have_an_aligned_offset),
    BEHAVIOUR(the_global_size_is_never_rounded_up),
    BEHAVIOUR(values_are_read_before_the_launch_returns),
    BEHAVIOUR(bad_ranges_are_refused),
    BEHAVIOUR(bad_arguments_are_refused_by_name),
    {NULL, NULL},
};
