// Events, and the time between them.
#include <unistd.h>

#include "level_zero/on_test_driver/rig.h"

TABLE_TEST(time_is_right_across_the_counters_wrap, api_versions) {
  start(api_versions[_i], "");
  ASSERT_OK(anydev_queue_create(device, ANYDEV_QUEUE_PROFILING, &queue));
  anydev_event *before = record(queue);
  ASSERT_OK(anydev_queue_sync(queue));
  usleep(20000);
  uint64_t elapsed;
  ASSERT_OK(anydev_event_elapsed(before, record(queue), &elapsed));
  ck_assert(driver->timestamps[0] >> 32 == 0 && driver->timestamps[1] >> 32 == 1);
  uint64_t ticks = driver->timestamps[1] - driver->timestamps[0];
  uint64_t expected =
      api_versions[_i] == 0 ? ticks * 83 : ticks * 1000000000 / DRIVER_TICKS_PER_SECOND;
  ck_assert(elapsed + 1 >= expected && elapsed <= expected + 1);
}

TEST(an_earlier_event_on_another_queue_is_not_taken_for_a_wrap) {
  start(3, "");
  anydev_queue *other;
  ASSERT_OK(anydev_queue_create(device, ANYDEV_QUEUE_PROFILING, &queue));
  ASSERT_OK(anydev_queue_create(device, ANYDEV_QUEUE_PROFILING, &other));
  anydev_event *late = record(queue);
  anydev_event *early = record(other);
  ASSERT_OK(anydev_queue_sync(other));
  usleep(2000);
  ASSERT_ERROR(anydev_event_elapsed(late, early, &(uint64_t){0}), INVALID_ARGUMENT, "before");
}

// With 22 bits, the counter wraps every 350 ms.
static void start_with_short_timer(void) {
  setenv("ZE_TEST_TIMER_BITS", "22", 1);
  start(3, "");
  ASSERT_OK(anydev_queue_create(device, ANYDEV_QUEUE_PROFILING, &queue));
}

static void see_finish(anydev_event *event, bool by_sync) {
  ASSERT_OK(by_sync ? anydev_queue_sync(queue) : anydev_event_wait(event, ANYDEV_FOREVER));
}

LOOP_TEST(time_is_right_over_several_wraps_and_long_afterwards, 2) {
  start_with_short_timer();
  anydev_event *before = record(queue);
  see_finish(before, _i);
  usleep(800000);
  anydev_event *after = record(queue);
  see_finish(after, _i);
  usleep(800000);
  uint64_t elapsed;
  ASSERT_OK(anydev_event_elapsed(before, after, &elapsed));
  uint64_t expected =
      (driver->timestamps[1] - driver->timestamps[0]) * 1000000000 / DRIVER_TICKS_PER_SECOND;
  ck_assert(elapsed + 2 >= expected && elapsed <= expected + 2);
}

// As with a long kernel between them, the second event happens long after it was recorded.
TEST(a_time_whose_wraps_are_not_known_is_refused) {
  start_with_short_timer();
  anydev_event *before = record(queue);
  anydev_event *after = record(queue);
  see_finish(before, false);
  usleep(500000);
  ASSERT_ERROR(anydev_event_elapsed(before, after, &(uint64_t){0}), UNSUPPORTED,
               "wraps every 0.35");
}

TEST(events_are_recycled_and_pools_added_as_needed) {
  start(3, "");
  anydev_event *events[200];
  for (int round = 0; round < 10; round++) {
    driver->is_held = true;
    for (size_t i = 0; i < COUNT_OF(events); i++) {
      ASSERT_OK(anydev_event_record(queue, &events[i]));
      ASSERT_ERROR(anydev_event_wait(events[i], 0), TIMEOUT, "");
    }
    ASSERT_OK(anydev_queue_sync(queue));
    for (size_t i = 0; i < COUNT_OF(events); i++) {
      ASSERT_OK(anydev_event_destroy(events[i]));
    }
  }
  ck_assert(driver->events_created <= 201 && driver->violations == 0);
}
