// Copies between two backends through one buffer that both have pinned, on the fake plugin.
#include <pthread.h>

#include "support/harness.h"

enum { MIB = 1 << 20, LARGEST = 65 * MIB + 3 };

static void use_two_backends(void) {
  use_config(FAKE("a") "adopts = yes\n" FAKE("b") "adopts = yes\nmemory = pointer\n");
}

static void cross(size_t size) {
  assert_copy_crosses(device_named("a"), device_named("b"), size);
}

// Under, at and over one chunk, a whole buffer of chunks, and each size of chunk up to 4 MiB.
static const size_t sizes[] = {1,           MIB / 2, MIB / 2 + 1, 2 * MIB,
                               3 * MIB - 1, 9 * MIB, 17 * MIB,    LARGEST};

TABLE_TEST(any_size_arrives_whole, sizes) {
  use_two_backends();
  cross(sizes[_i]);
  ck_assert_int_eq(fake()->live_pins, 2);
}

TEST(each_direction_pins_one_buffer_once) {
  use_two_backends();
  for (int i = 0; i < 2; i++) {
    cross(MIB);
    assert_copy_crosses(device_named("b"), device_named("a"), MIB);
    ck_assert_int_eq(fake()->live_pins, 4);
  }
  ck_assert_uint_eq(stats_of(device_named("b")).live_count, 0);
}

static const char *const unable[] = {"", "adopts = yes\nomit = queues",
                                     "adopts = yes\ndevices = cpu"};

TABLE_TEST(nothing_is_pinned_unless_both_devices_gain_by_it, unable) {
  use_config(format(FAKE("a") "adopts = yes\n" FAKE("b") "%s", unable[_i]));
  cross(MIB);
  ck_assert_int_eq(fake()->live_pins, 0);
}

LOOP_TEST(after_a_refusal_the_copy_succeeds_and_only_a_shortage_is_tried_again, 2) {
  use_two_backends();
  ck_assert(anydev_default_queue(device_named("a")));
  fake()->pins_until_failure = 2;
  fake()->pins_run_short = _i;
  cross(MIB);
  ck_assert_str_eq(anydev_last_error(), "");
  ck_assert_int_eq(fake()->live_pins, 0);
  cross(MIB);
  ck_assert_int_eq(fake()->live_pins, _i ? 2 : 0);
}

TEST(a_failed_chunk_fails_the_copy_and_not_the_next) {
  use_two_backends();
  anydev_queue *queue = anydev_default_queue(device_named("a"));
  void *from = allocate(device_named("a"), ANYDEV_MEMORY_DEVICE, 3 * MIB);
  void *to = allocate(device_named("b"), ANYDEV_MEMORY_DEVICE, 3 * MIB);
  fake()->next_result = ANYDEV_ERROR_BACKEND;
  ASSERT_ERROR(anydev_copy(queue, to, from, 3 * MIB), BACKEND, "a:0");
  cross(3 * MIB);
}

static void *cross_often(void *size) {
  for (int i = 0; i < 4; i++) {
    cross(*(size_t *)size);
  }
  return NULL;
}

TEST(copies_on_two_threads_do_not_share_the_buffer) {
  use_two_backends();
  cross(1);
  size_t own[] = {MIB + 1, MIB + 2};
  pthread_t thread;
  ck_assert(pthread_create(&thread, NULL, cross_often, &own[0]) == 0);
  cross_often(&own[1]);
  ck_assert(pthread_join(thread, NULL) == 0);
  ck_assert_int_eq(fake()->live_pins, 2);
}

TEST(pairs_beyond_the_limit_pin_no_more) {
  use_config(FAKE("a") "adopts = yes\n" FAKE("b") "adopts = yes\ndevices = 9\n");
  for (int i = 0; i < 9; i++) {
    assert_copy_crosses(device_named("a"), device_named(format("b:%d", i)), 100);
  }
  ck_assert_int_eq(fake()->live_pins, 16);
}
