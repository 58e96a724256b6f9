// Allocating, querying and freeing.
#include <string.h>

#include "conformance/suite.h"

static anydev_pool_stats stats_of(anydev_device *device) {
  anydev_pool_stats stats = {.struct_size = sizeof stats};
  EXPECT_OK(anydev_pool_get_stats(device, &stats));
  return stats;
}

static void allocations_are_aligned_and_know_their_size(struct fixture *f) {
  static const size_t sizes[] = {1, 255, 257, 4096, 70001, 256 << 10, (256 << 10) + 1, 3 << 20};
  for (size_t i = 0; i < COUNT_OF(all_kinds) * COUNT_OF(sizes); i++) {
    anydev_memory_kind kind = all_kinds[i / COUNT_OF(sizes)];
    size_t size = sizes[i % COUNT_OF(sizes)];
    char *pointer = new_memory(f->device, kind, size);
    EXPECT_EQUAL((uintptr_t)pointer % 256, 0);
    EXPECT_EQUAL((uintptr_t)pointer % f->info->arg_alignment, 0);
    anydev_pointer_info info;
    EXPECT_OK(anydev_pointer_query(pointer + size - 1, &info));
    EXPECT(info.device == f->device && info.kind == kind && info.base == pointer);
    EXPECT_EQUAL(info.size, size);
    EXPECT(kind == ANYDEV_MEMORY_DEVICE || info.flags & ANYDEV_POINTER_HOST_ACCESSIBLE);
    if (info.flags & ANYDEV_POINTER_HOST_ACCESSIBLE) memset(pointer, 1, size);
    EXPECT(anydev_pointer_query(pointer + size, &info) != ANYDEV_OK || info.base != pointer);
  }
}

static void size_zero_gives_null(struct fixture *f) {
  void *pointer = f;
  EXPECT_OK(anydev_alloc(f->device, ANYDEV_MEMORY_DEVICE, 0, &pointer));
  EXPECT(pointer == NULL);
  EXPECT_OK(anydev_free(NULL));
}

static void an_impossible_size_is_too_large(struct fixture *f) {
  void *pointer = f;
  EXPECT_ERROR(
      anydev_alloc(f->device, ANYDEV_MEMORY_DEVICE, f->info->max_alloc_bytes + 1, &pointer),
      TOO_LARGE, f->info->id);
  EXPECT(pointer == NULL);
  EXPECT_ERROR(anydev_alloc(f->device, ANYDEV_MEMORY_SHARED, SIZE_MAX, &pointer), TOO_LARGE,
               "limit");
}

static void double_interior_and_foreign_frees_are_errors(struct fixture *f) {
  static const size_t sizes[] = {1000, 1 << 20};
  for (size_t i = 0; i < COUNT_OF(sizes); i++) {
    void *pointer;
    EXPECT_OK(anydev_alloc(f->device, ANYDEV_MEMORY_DEVICE, sizes[i], &pointer));
    EXPECT_ERROR(anydev_free((char *)pointer + 256), INVALID_ARGUMENT, "256 bytes inside");
    EXPECT_OK(anydev_free(pointer));
    EXPECT_ERROR(anydev_free(pointer), INVALID_ARGUMENT, "already freed");
    EXPECT_ERROR(anydev_pointer_query(pointer, &(anydev_pointer_info){0}), INVALID_ARGUMENT,
                 "live");
  }
  EXPECT_ERROR(anydev_free(f), INVALID_ARGUMENT, "did not allocate");
  EXPECT_ERROR(anydev_free(new_plain_memory(64)), INVALID_ARGUMENT, "did not allocate");
}

static void live_allocations_do_not_overlap(struct fixture *f) {
  enum { COUNT = 60 };
  unsigned char *pointers[COUNT];
  unsigned char seen[COUNT * 100 + 1];
  for (size_t i = 0; i < COUNT; i++) {
    pointers[i] = new_memory(f->device, all_kinds[i % 3], i * 100 + 1);
    EXPECT_OK(
        anydev_fill(f->queue, pointers[i], &(unsigned char){(unsigned char)i}, 1, i * 100 + 1));
  }
  for (size_t i = 0; i < COUNT; i++) {
    EXPECT_OK(anydev_copy(f->queue, seen, pointers[i], i * 100 + 1));
    EXPECT(seen[0] == i && memcmp(seen, seen + 1, i * 100) == 0);
  }
}

// Each of these is a driver's allocation of its own, and is filled to its last byte.
static void large_allocations_do_not_overlap(struct fixture *f) {
  enum { COUNT = 6, SIZE = 1 << 20 };
  unsigned char *pointers[COUNT];
  unsigned char *bytes = new_plain_memory(SIZE);
  for (int i = 0; i < COUNT; i++) {
    pointers[i] = new_memory(f->device, all_kinds[i % 2 ? 0 : i / 2], SIZE);
    EXPECT_OK(anydev_copy(f->queue, pointers[i], memset(bytes, i + 1, SIZE), SIZE));
  }
  for (int i = 0; i < COUNT; i++) {
    EXPECT_OK(anydev_copy(f->queue, bytes, pointers[i], SIZE));
    EXPECT(bytes[0] == i + 1 && memcmp(bytes, bytes + 1, SIZE - 1) == 0);
  }
}

static void freed_memory_is_not_reused_under_running_work(struct fixture *f) {
  uint32_t rounds = slow_rounds(f);
  anydev_queue *other = new_queue(f->device, 0);
  for (size_t i = 0; i < COUNT_OF(all_kinds); i++) {
    uint32_t *result = new_memory(f->device, ANYDEV_MEMORY_SHARED, 4);
    void *scratch;
    EXPECT_OK(anydev_alloc(f->device, all_kinds[i], 4, &scratch));
    EXPECT_OK(anydev_fill(f->queue, scratch, &(uint32_t){7}, 4, 4));
    EXPECT_OK(LAUNCH(f->queue, basic_kernel(f, "churn"), 1, ANYDEV_PTR(scratch), UINT(rounds)));
    EXPECT_OK(anydev_copy(f->queue, result, scratch, 4));
    EXPECT_OK(anydev_free(scratch));
    void *successor = new_memory(f->device, all_kinds[i], 4);
    EXPECT_OK(anydev_fill(other, successor, &(uint32_t){99}, 4, 4));
    EXPECT_OK(anydev_device_sync(f->device));
    EXPECT_EQUAL(*result, churned(7, rounds));
    expect_sequence(other, successor, 1, 99);
  }
}

static void queue_ordered_temporaries_keep_their_values(struct fixture *f) {
  enum { ROUNDS = 50, COUNT = 64 };
  for (size_t i = 0; i < COUNT_OF(all_kinds); i++) {
    uint32_t *results =
        new_memory(f->device, ANYDEV_MEMORY_DEVICE, sizeof(uint32_t[ROUNDS][COUNT]));
    for (size_t round = 0; round < ROUNDS; round++) {
      void *temporary;
      EXPECT_OK(anydev_queue_alloc(f->queue, all_kinds[i], sizeof(uint32_t[COUNT]), &temporary));
      EXPECT_OK(LAUNCH(f->queue, basic_kernel(f, "iota"), COUNT, ANYDEV_PTR(temporary),
                       UINT(round * COUNT)));
      EXPECT_OK(anydev_copy(f->queue, results + round * COUNT, temporary, sizeof(uint32_t[COUNT])));
      EXPECT_OK(anydev_queue_free(f->queue, temporary));
      EXPECT_ERROR(anydev_queue_free(f->queue, temporary), INVALID_ARGUMENT, "already freed");
    }
    expect_sequence(f->queue, results, (size_t)ROUNDS * COUNT, 0);
  }
}

static void statistics_follow_allocations_and_trim_returns_them(struct fixture *f) {
  EXPECT_OK(anydev_device_sync(f->device));
  EXPECT_OK(anydev_pool_trim(f->device));
  anydev_pool_stats before = stats_of(f->device);
  void *small;
  void *large;
  EXPECT_OK(anydev_alloc(f->device, ANYDEV_MEMORY_SHARED, 1000, &small));
  EXPECT_OK(anydev_alloc(f->device, ANYDEV_MEMORY_DEVICE, 5000000, &large));
  EXPECT_OK(anydev_fill(f->queue, large, "", 1, 5000000));
  anydev_pool_stats during = stats_of(f->device);
  EXPECT_EQUAL(during.live_count, before.live_count + 2);
  EXPECT_EQUAL(during.live_bytes, before.live_bytes + 5001000);
  EXPECT(during.reserved_bytes >= during.live_bytes);
  EXPECT(during.peak_reserved_bytes >= during.reserved_bytes);
  EXPECT_OK(anydev_free(small));
  EXPECT_OK(anydev_free(large));
  EXPECT_OK(anydev_queue_sync(f->queue));
  EXPECT_OK(anydev_pool_trim(f->device));
  anydev_pool_stats after = stats_of(f->device);
  EXPECT_EQUAL(after.live_bytes, before.live_bytes);
  EXPECT_EQUAL(after.pending_bytes, 0);
  EXPECT_EQUAL(after.reserved_bytes, before.reserved_bytes);
}

static void available_memory_is_unknown_or_within_the_total(struct fixture *f) {
  uint64_t bytes = 0;
  EXPECT_OK(anydev_device_available_memory(f->device, &bytes));
  EXPECT(bytes == ANYDEV_UNKNOWN_BYTES || (bytes > 0 && bytes <= f->info->memory_bytes));
}

const struct behaviour memory_behaviours[] = {
    BEHAVIOUR(allocations_are_aligned_and_know_their_size),
    BEHAVIOUR(size_zero_gives_null),
    BEHAVIOUR(an_impossible_size_is_too_large),
    BEHAVIOUR(double_interior_and_foreign_frees_are_errors),
    BEHAVIOUR(live_allocations_do_not_overlap),
    BEHAVIOUR(large_allocations_do_not_overlap),
    BEHAVIOUR(freed_memory_is_not_reused_under_running_work),
    BEHAVIOUR(queue_ordered_temporaries_keep_their_values),
    BEHAVIOUR(statistics_follow_allocations_and_trim_returns_them),
    BEHAVIOUR(available_memory_is_unknown_or_within_the_total),
    {NULL, NULL},
};
