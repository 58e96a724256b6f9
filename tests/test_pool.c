// The pool's promises, on a fake device whose work the test can hold up.
#include <pthread.h>

#include "support/harness.h"

enum { MIB = 1 << 20 };

static anydev_device *device;
static anydev_queue *queue;

static void use_fake(const char *keys) {
  use_config(format(FAKE("acme") "%s", keys));
  device = device_named("acme:0");
  queue = anydev_default_queue(device);
}

static void *allocate_and_touch(size_t size) {
  void *pointer = allocate(device, ANYDEV_MEMORY_DEVICE, size);
  ASSERT_OK(anydev_fill(queue, pointer, "", 1, 1));
  return pointer;
}

static const size_t sizes[] = {4096, MIB};

TABLE_TEST(free_does_not_wait_and_the_block_does, sizes) {
  use_fake("");
  fake()->is_held = true;
  void *busy = allocate_and_touch(sizes[_i]);
  ASSERT_OK(anydev_free(busy));
  ASSERT_OK(anydev_pool_trim(device));
  for (int i = 0; i < 100; i++) {
    ck_assert_ptr_ne(allocate(device, ANYDEV_MEMORY_DEVICE, sizes[_i]), busy);
  }
  ck_assert_uint_eq(stats_of(device).pending_bytes, sizes[_i]);
  ck_assert_int_eq(fake()->syncs, 0);
  fake()->is_held = false;
  ck_assert_uint_eq(stats_of(device).pending_bytes, 0);
  ck_assert_int_eq(fake()->syncs, 0);
}

TABLE_TEST(a_block_that_no_work_could_name_is_reused_while_the_queue_is_busy, sizes) {
  use_fake("");
  fake()->is_held = true;
  allocate_and_touch(1);
  for (int i = 0; i < 100000; i++) {
    ASSERT_OK(anydev_free(allocate(device, ANYDEV_MEMORY_DEVICE, sizes[_i])));
  }
  ck_assert_uint_eq(stats_of(device).driver_allocs, 2);
}

TABLE_TEST(a_stream_of_temporaries_needs_no_sync_to_stay_small, sizes) {
  use_fake("");
  for (int i = 0; i < 2000; i++) {
    ASSERT_OK(anydev_free(allocate_and_touch(sizes[_i])));
  }
  ck_assert_uint_le(stats_of(device).peak_reserved_bytes, 2UL * MIB);
  ck_assert_int_eq(fake()->syncs, 0);
}

TEST(a_host_that_runs_ahead_is_held_back) {
  use_fake("delay_ms = 5");
  for (int i = 0; i < 60; i++) {
    ASSERT_OK(anydev_free(allocate_and_touch(8UL * MIB)));
  }
  ck_assert_uint_le(stats_of(device).peak_reserved_bytes, (256UL / 4 + 8) * MIB);
}

TEST(a_block_waits_for_another_devices_copy_of_it) {
  use_fake("");
  anydev_device *cpu = device_named("cpu:0");
  uint32_t *source = allocate(cpu, ANYDEV_MEMORY_HOST, 4);
  void *target = allocate(device, ANYDEV_MEMORY_DEVICE, 4);
  *source = 7;
  fake()->is_held = true;
  ASSERT_OK(anydev_copy(queue, target, source, 4));
  ASSERT_OK(anydev_free(source));
  ASSERT_OK(anydev_device_sync(cpu));
  for (int i = 0; i < 2000; i++) {
    *(uint32_t *)allocate(cpu, ANYDEV_MEMORY_HOST, 4) = 8;
  }
  fake()->is_held = false;
  uint32_t seen;
  ASSERT_OK(anydev_copy(queue, &seen, target, 4));
  ck_assert_uint_eq(seen, 7);
  ck_assert_uint_eq(stats_of(cpu).pending_bytes, 0);
}

TABLE_TEST(a_queue_reuses_its_own_frees_at_once_and_nobody_else_does, sizes) {
  use_fake("");
  fake()->is_held = true;
  void *first = allocate_and_touch(sizes[_i]);
  void *again;
  ASSERT_OK(anydev_queue_free(queue, first));
  ck_assert_ptr_ne(allocate(device, ANYDEV_MEMORY_DEVICE, sizes[_i]), first);
  ASSERT_OK(anydev_queue_alloc(create_queue(device), ANYDEV_MEMORY_DEVICE, sizes[_i], &again));
  ck_assert_ptr_ne(again, first);
  ASSERT_OK(anydev_queue_alloc(queue, ANYDEV_MEMORY_DEVICE, sizes[_i], &again));
  ck_assert_ptr_eq(again, first);
  // Nothing was submitted during its second life, but the work from its first is still to run.
  ASSERT_OK(anydev_free(again));
  ck_assert_ptr_ne(allocate(device, ANYDEV_MEMORY_DEVICE, sizes[_i]), first);
}

TEST(a_queue_cannot_free_another_devices_memory) {
  use_fake("");
  void *theirs = allocate(device_named("cpu:0"), ANYDEV_MEMORY_HOST, 1);
  ASSERT_ERROR(anydev_queue_free(queue, theirs), INVALID_ARGUMENT, "belongs to cpu:0");
  ASSERT_OK(anydev_free(theirs));
}

TEST(out_of_memory_first_drains_and_trims_and_keeps_the_last_error) {
  use_fake("delay_ms = 50");
  fake()->driver_limit = 10L * MIB;
  ASSERT_OK(anydev_free(allocate(device, ANYDEV_MEMORY_DEVICE, 100)));
  ASSERT_OK(anydev_free(allocate(device, ANYDEV_MEMORY_DEVICE, 2UL * MIB)));
  ASSERT_OK(anydev_free(allocate_and_touch(3UL * MIB)));
  ASSERT_OK(anydev_queue_free(queue, allocate_and_touch(4UL * MIB)));
  ASSERT_ERROR(anydev_free(&queue), INVALID_ARGUMENT, "did not allocate");
  void *everything = allocate(device, ANYDEV_MEMORY_DEVICE, 10UL * MIB);
  ASSERT_CONTAINS(anydev_last_error(), "did not allocate");
  void *more;
  ASSERT_ERROR(anydev_alloc(device, ANYDEV_MEMORY_DEVICE, 1, &more), OUT_OF_MEMORY,
               "acme:0: the fake driver is full");
  ASSERT_OK(anydev_free(everything));
  ASSERT_OK(anydev_alloc(device, ANYDEV_MEMORY_DEVICE, 1, &more));
}

TEST(the_devices_size_is_a_limit_even_if_its_driver_overcommits) {
  use_fake("memory_mib = 8");
  allocate(device, ANYDEV_MEMORY_DEVICE, 6UL * MIB);
  void *more;
  ASSERT_ERROR(anydev_alloc(device, ANYDEV_MEMORY_SHARED, 3UL * MIB, &more), OUT_OF_MEMORY,
               "in use");
}

TEST(free_never_calls_the_driver_and_sync_releases_the_excess) {
  use_fake("");
  ASSERT_OK(anydev_free(allocate(device, ANYDEV_MEMORY_DEVICE, 200UL * MIB)));
  ck_assert_int_eq(fake()->live_bytes, 200L * MIB);
  ASSERT_OK(anydev_queue_sync(queue));
  ck_assert_int_eq(fake()->live_bytes, 0);
}

TEST(a_random_mix_reserves_little_more_than_its_peak) {
  anydev_device *cpu = device_named("cpu:0");
  struct {
    void *pointer;
    size_t size;
  } slots[128] = {{NULL, 0}};
  size_t live = 0;
  size_t peak = 0;
  unsigned seed = 1;
  for (int step = 0; step < 20000; step++) {
    size_t slot = (size_t)rand_r(&seed) % COUNT_OF(slots);
    size_t floor = (size_t)64 << rand_r(&seed) % 20;
    ASSERT_OK(anydev_free(slots[slot].pointer));
    live -= slots[slot].size;
    slots[slot].size = floor + (size_t)rand_r(&seed) % floor;
    slots[slot].pointer = allocate(cpu, ANYDEV_MEMORY_DEVICE, slots[slot].size);
    live += slots[slot].size;
    if (live > peak) peak = live;
  }
  ck_assert_uint_eq(stats_of(cpu).live_bytes, live);
  ck_assert_uint_le(stats_of(cpu).peak_reserved_bytes, peak * 13 / 10);
}

static pthread_barrier_t step;

static void *free_and_linger(void *pointer) {
  anydev_status status = anydev_free(pointer);
  pthread_barrier_wait(&step);
  pthread_barrier_wait(&step);
  return status == ANYDEV_OK ? pointer : NULL;
}

TEST(trim_empties_the_cache_of_a_thread_that_is_still_alive) {
  use_fake("");
  pthread_t thread;
  void *result;
  pthread_barrier_init(&step, NULL, 2);
  ck_assert(
      !pthread_create(&thread, NULL, free_and_linger, allocate(device, ANYDEV_MEMORY_DEVICE, 64)));
  pthread_barrier_wait(&step);
  ASSERT_OK(anydev_pool_trim(device));
  ck_assert_int_eq(fake()->live_bytes, 0);
  pthread_barrier_wait(&step);
  ck_assert(!pthread_join(thread, &result) && result);
}

static void *batch[2000];

static void *free_batch(void *unused) {
  for (size_t i = 0; i < COUNT_OF(batch); i++) {
    ck_assert_ptr_eq(*(void **)batch[i], &batch[i]);
    ASSERT_OK(anydev_free(batch[i]));
  }
  return unused;
}

TEST(blocks_that_another_thread_frees_are_reused_and_can_be_trimmed) {
  device = device_named("cpu:0");
  for (int round = 0; round < 20; round++) {
    for (size_t i = 0; i < COUNT_OF(batch); i++) {
      batch[i] = allocate(device, ANYDEV_MEMORY_HOST, 4096);
      *(void **)batch[i] = &batch[i];
    }
    pthread_t thread;
    ck_assert(!pthread_create(&thread, NULL, free_batch, NULL));
    pthread_join(thread, NULL);
  }
  ck_assert_uint_le(stats_of(device).peak_reserved_bytes, COUNT_OF(batch) * 4096 * 13 / 10);
  ASSERT_OK(anydev_pool_trim(device));
  ck_assert_uint_eq(stats_of(device).reserved_bytes, 0);
}

static _Atomic(uint64_t *) mailboxes[16];

// Each block holds its own address, which shows if two owners ever share one.
static void *trade_blocks(void *seed) {
  for (int i = 0; i < 50000; i++) {
    size_t size = (size_t)8 << rand_r(seed) % 17;
    uint64_t *block = allocate(device, ANYDEV_MEMORY_HOST, size);
    *block = (uintptr_t)block + size;
    block = atomic_exchange(&mailboxes[(size_t)rand_r(seed) % COUNT_OF(mailboxes)], block);
    if (i % 1000 == 0) ASSERT_OK(anydev_pool_trim(device));
    if (!block) continue;
    anydev_pointer_info info;
    ASSERT_OK(anydev_pointer_query(block, &info));
    if (*block != (uintptr_t)block + info.size) ck_abort_msg("a block has two owners");
    ASSERT_OK(anydev_free(block));
  }
  return NULL;
}

TEST(threads_trade_blocks_while_trimming) {
  device = device_named("cpu:0");
  pthread_t threads[4];
  unsigned seeds[] = {1, 2, 3, 4};
  for (size_t i = 0; i < COUNT_OF(threads); i++) {
    ck_assert(!pthread_create(&threads[i], NULL, trade_blocks, &seeds[i]));
  }
  for (size_t i = 0; i < COUNT_OF(threads); i++) {
    pthread_join(threads[i], NULL);
  }
  for (size_t i = 0; i < COUNT_OF(mailboxes); i++) {
    ASSERT_OK(anydev_free(mailboxes[i]));
  }
  ASSERT_OK(anydev_pool_trim(device));
  ck_assert_uint_eq(stats_of(device).reserved_bytes, 0);
}
