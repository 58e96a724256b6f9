// A million live allocations cost in proportion to their number, in all that can be counted.
#include <stdio.h>

#include "injector.h"
#include "random.h"
#include "support/harness.h"

enum { MILLION = 1000000, SIZE = 512, SLAB_BYTES = 2 << 20, SPARE_SLABS = 4 };

static void *pointers[MILLION];

static const struct {
  const char *device;
  anydev_memory_kind kind;
  long bookkeeping_bytes; // for each allocation
} uses[] = {
    {"cpu:0", ANYDEV_MEMORY_DEVICE, 56},
    {"fake:0", ANYDEV_MEMORY_DEVICE, 56},
    {"fake:0", ANYDEV_MEMORY_SHARED, 104},
};

static long count_mappings(void) {
  long count = 0;
  FILE *file = fopen("/proc/self/maps", "r");
  ck_assert(file);
  for (int character; (character = getc(file)) != EOF;) {
    count += character == '\n';
  }
  fclose(file);
  return count;
}

static anydev_device *open_device(const char *id) {
  use_config(FAKE("fake") "memory_mib = 2048\n");
  anydev_device *device = device_named(id);
  ck_assert(anydev_default_queue(device));
  return device;
}

static void free_in_random_order(void) {
  uint64_t seed = 1;
  for (size_t left = MILLION; left > 0; left--) {
    size_t chosen = random_below(&seed, left);
    ASSERT_OK(anydev_free(pointers[chosen]));
    pointers[chosen] = pointers[left - 1];
  }
}

static void check_all_returned(anydev_device *device) {
  ASSERT_OK(anydev_device_sync(device));
  ASSERT_OK(anydev_pool_trim(device));
  anydev_pool_stats stats = stats_of(device);
  ck_assert_uint_eq(stats.live_count + stats.reserved_bytes, 0);
  ck_assert_uint_eq(stats.driver_frees, stats.driver_allocs);
  ck_assert_int_eq(fake()->live_bytes, 0);
}

TABLE_TEST(costs_grow_in_proportion, uses) {
  anydev_device *device = open_device(uses[_i].device);
  long mappings = count_mappings();
  long requested_bytes = injector.requested_bytes;
  for (long count = 0, goal = MILLION / 8; goal <= MILLION; goal *= 2) {
    while (count < goal) {
      pointers[count++] = allocate(device, uses[_i].kind, SIZE);
    }
    anydev_pool_stats stats = stats_of(device);
    long slabs = count * SIZE / SLAB_BYTES + SPARE_SLABS;
    ck_assert_uint_eq(stats.live_count, (size_t)count);
    ck_assert_uint_le(stats.reserved_bytes, stats.live_bytes + SLAB_BYTES);
    ck_assert_int_le((long)stats.driver_allocs, slabs);
    ck_assert_int_le(injector.requested_bytes - requested_bytes,
                     count * uses[_i].bookkeeping_bytes);
    // One each for the slab, its device copy and its bookkeeping, and a sanitizer's shadows of
    // those.
    ck_assert_int_le(count_mappings() - mappings, 8 * slabs);
  }
  for (size_t i = 0; i < MILLION; i++) {
    anydev_pointer_info info;
    ASSERT_OK(anydev_pointer_query((char *)pointers[i] + i % SIZE, &info));
    if (info.base != pointers[i]) ck_abort_msg("allocation %zu is taken for another", i);
  }
  free_in_random_order();
  check_all_returned(device);
}

TEST(frees_behind_a_busy_queue_cost_nothing_each) {
  anydev_device *device = open_device("fake:0");
  for (size_t i = 0; i < MILLION; i++) {
    pointers[i] = allocate(device, ANYDEV_MEMORY_DEVICE, SIZE);
  }
  fake()->is_held = true;
  ASSERT_OK(anydev_fill(anydev_default_queue(device), pointers[0], "", 1, SIZE));
  long requested_bytes = injector.requested_bytes;
  free_in_random_order();
  ck_assert_uint_eq(stats_of(device).pending_bytes, (uint64_t)MILLION * SIZE);
  ck_assert_int_le(injector.requested_bytes - requested_bytes, 4096);
  ck_assert_int_le(fake()->live_events, 1);
  ck_assert_int_eq(fake()->syncs, 0);

  fake()->is_held = false;
  uint64_t driver_allocs = stats_of(device).driver_allocs;
  for (size_t i = 0; i < MILLION; i++) {
    pointers[i] = allocate(device, ANYDEV_MEMORY_DEVICE, SIZE);
  }
  ck_assert_uint_eq(stats_of(device).driver_allocs, driver_allocs);
  free_in_random_order();
  check_all_returned(device);
}
