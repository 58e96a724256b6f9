// Where a failure in queued work shows: in its queue, its events, and all that waited for them.
#include <anydev/rng.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "support/harness.h"

// A device whose work fails, and one that waits for it.
static const struct rig {
  const char *failing, *waiting, *keys, *message;
} rigs[] = {
    {"cpu:0", "cpu:0", "", "cpu:0: kernel \"test\" returned 3"},
    {"cpu:0", "acme:0", "", "cpu:0: kernel \"test\" returned 3"},
    {"acme:0", "acme:0", "", "acme:0: a command failed"},
    {"acme:0", "cpu:0", "", "acme:0: a command failed"},
    {"acme:0", "acme:1", "devices = 2", "acme:0: a command failed"},
    {"acme:0", "acme:1", "devices = 2\npeers = yes", "acme:0: a command failed"},
    {"acme:0", "acme:0", "omit = queues", "acme:0: a command failed"},
};
enum { ON_CPU = 0, ON_FAKE = 2, ON_PEERS = 5 };

static anydev_device *device;
static anydev_queue *queue, *waiter;
static anydev_kernel *failing_kernel;
static const char *message;

static int give_up(const anydev_host_share *share) {
  (void)share;
  return 3;
}

static void use_rig(int number) {
  use_config(format(FAKE("acme") "%s", rigs[number].keys));
  device = device_named(rigs[number].failing);
  queue = create_queue(device);
  waiter = create_queue(device_named(rigs[number].waiting));
  failing_kernel = host_kernel(device, give_up, NULL);
  message = rigs[number].message;
}

static void launch(anydev_kernel *kernel) {
  ASSERT_OK(anydev_launch(queue, kernel, &(anydev_range){1, {1}, {0}}, NULL, 0));
}

#define ASSERT_FAILED(call) ASSERT_ERROR(call, BACKEND, message)

// ---- Its own queue

TABLE_TEST(a_failure_stays_until_its_queue_is_synced, rigs) {
  use_rig(_i);
  void *word = allocate(device, ANYDEV_MEMORY_DEVICE, 4);
  anydev_event *before = record(queue);
  launch(failing_kernel);
  anydev_event *after = record(queue);
  ASSERT_FAILED(anydev_event_wait(after, ANYDEV_FOREVER));
  ASSERT_FAILED(anydev_device_sync(device));
  ASSERT_FAILED(anydev_device_sync(device));
  ASSERT_FAILED(anydev_event_wait(after, 0));
  ASSERT_FAILED(anydev_event_wait(record(queue), ANYDEV_FOREVER));
  ASSERT_FAILED(anydev_copy(queue, &(uint32_t){0}, word, 4));
  ASSERT_OK(anydev_event_wait(before, ANYDEV_FOREVER));
  ASSERT_OK(anydev_queue_sync(waiter));

  ASSERT_FAILED(anydev_queue_sync(queue));
  ASSERT_OK(anydev_queue_sync(queue));
  ASSERT_OK(anydev_device_sync(device));
  ASSERT_OK(anydev_event_wait(record(queue), ANYDEV_FOREVER));
}

TABLE_TEST(destroy_reports_a_failure_and_still_destroys, rigs) {
  use_rig(_i);
  launch(failing_kernel);
  ASSERT_FAILED(anydev_queue_destroy(queue));
  ASSERT_OK(anydev_device_sync(device));
}

TEST(the_first_failure_is_the_one_reported) {
  use_rig(ON_FAKE);
  fake()->next_result = ANYDEV_ERROR_OUT_OF_MEMORY;
  ASSERT_OK(anydev_fill(queue, allocate(device, ANYDEV_MEMORY_DEVICE, 4), "", 1, 4));
  ASSERT_ERROR(anydev_device_sync(device), OUT_OF_MEMORY, "");
  launch(failing_kernel);
  ASSERT_ERROR(anydev_queue_sync(queue), OUT_OF_MEMORY, "");
  ASSERT_OK(anydev_queue_sync(queue));
}

static void *sync_and_expect_failure(void *thread_id) {
  *(atomic_int *)thread_id = gettid();
  ASSERT_FAILED(anydev_queue_sync(queue));
  return NULL;
}

static bool is_asleep(int thread_id) {
  char state = 0;
  FILE *file = fopen(format("/proc/self/task/%d/stat", thread_id), "r");
  ck_assert(file && fscanf(file, "%*s (%*[^)]) %c", &state) == 1 && fclose(file) == 0);
  return state == 'S';
}

TEST(threads_that_wait_side_by_side_all_hear_of_a_failure) {
  use_rig(ON_FAKE);
  fake()->is_held = true;
  launch(failing_kernel);
  pthread_t threads[3];
  for (size_t i = 0; i < COUNT_OF(threads); i++) {
    atomic_int id = 0;
    ck_assert(!pthread_create(&threads[i], NULL, sync_and_expect_failure, &id));
    while (!id || !is_asleep(id)) {
      usleep(1000);
    }
  }
  fake()->is_held = false;
  for (size_t i = 0; i < COUNT_OF(threads); i++) {
    pthread_join(threads[i], NULL);
  }
  ASSERT_OK(anydev_queue_sync(queue));
}

// ---- Events

TABLE_TEST(an_event_keeps_its_outcome_for_life, rigs) {
  use_rig(_i);
  anydev_event *before = record(queue);
  launch(failing_kernel);
  anydev_event *while_running = record(queue);
  ASSERT_FAILED(anydev_device_sync(device));
  anydev_event *once_known = record(queue);
  anydev_event *last = record(queue);
  ASSERT_FAILED(anydev_queue_sync(queue));
  anydev_event *once_cleared = record(queue);
  ASSERT_OK(anydev_queue_sync(queue));
  launch(failing_kernel);
  ASSERT_FAILED(anydev_queue_destroy(queue));
  for (uint64_t timeout = 0; timeout < 2; timeout++) {
    ASSERT_OK(anydev_event_wait(before, -timeout));
    ASSERT_FAILED(anydev_event_wait(while_running, -timeout));
    ASSERT_FAILED(anydev_event_wait(once_known, -timeout));
    ASSERT_FAILED(anydev_event_wait(last, -timeout));
    ASSERT_OK(anydev_event_wait(once_cleared, -timeout));
  }
}

TEST(failed_work_has_no_elapsed_time) {
  use_rig(ON_CPU);
  ASSERT_OK(anydev_queue_destroy(queue));
  ASSERT_OK(anydev_queue_create(device, ANYDEV_QUEUE_PROFILING, &queue));
  anydev_event *start = record(queue);
  launch(failing_kernel);
  anydev_event *end = record(queue);
  ASSERT_FAILED(anydev_queue_destroy(queue));
  ASSERT_FAILED(anydev_event_elapsed(start, end, &(uint64_t){0}));
}

static atomic_bool is_over;

static void *sync_device_until_over(void *unused) {
  while (!is_over) {
    anydev_device_sync(device);
  }
  return unused;
}

TABLE_TEST(another_threads_waiting_hides_no_failure_from_an_event, rigs) {
  use_rig(_i);
  pthread_t other;
  ck_assert(!pthread_create(&other, NULL, sync_device_until_over, NULL));
  for (int i = 0; i < 300; i++) {
    launch(failing_kernel);
    anydev_event *event;
    ASSERT_OK(anydev_event_record(queue, &event));
    ASSERT_FAILED(anydev_event_wait(event, ANYDEV_FOREVER));
    ASSERT_FAILED(anydev_queue_sync(queue));
    ASSERT_OK(anydev_event_destroy(event));
  }
  is_over = true;
  pthread_join(other, NULL);
}

static anydev_event *late_event;

// It stands for another thread, which runs before the sync has stored what it took from the plugin.
static void record_and_poll(void) {
  late_event = record(queue);
  record(queue);
  ASSERT_ERROR(anydev_event_wait(late_event, 1000000), TIMEOUT, "still running");
}

TEST(an_event_has_no_outcome_while_an_earlier_sync_may_hold_its_failure) {
  use_rig(ON_FAKE);
  launch(failing_kernel);
  fake()->after_sync = record_and_poll;
  ASSERT_FAILED(anydev_queue_sync(queue));
  ASSERT_FAILED(anydev_event_wait(late_event, 0));
}

static void poll_late_event(void) {
  ASSERT_OK(anydev_event_wait(late_event, 0));
}

TEST(a_later_sync_does_not_hold_up_an_event) {
  use_rig(ON_FAKE);
  late_event = record(queue);
  fake()->after_sync = poll_late_event;
  ASSERT_OK(anydev_queue_sync(queue));
  ck_assert(!fake()->after_sync);
}

// ---- Queues that waited

static void assert_inherits_from(anydev_event *failed) {
  anydev_event *before = record(waiter);
  ASSERT_OK(anydev_queue_wait_event(waiter, failed));
  anydev_event *after = record(waiter);
  ASSERT_FAILED(anydev_event_wait(after, ANYDEV_FOREVER));
  ASSERT_CONTAINS(anydev_last_error(), "it waited for work that failed");
  ASSERT_OK(anydev_event_wait(before, ANYDEV_FOREVER));
  ASSERT_FAILED(anydev_queue_sync(waiter));
  ASSERT_OK(anydev_queue_sync(waiter));
  ASSERT_FAILED(anydev_event_wait(after, 0));
}

TABLE_TEST(a_queue_inherits_the_failure_of_an_event_whenever_it_waits, rigs) {
  use_rig(_i);
  launch(failing_kernel);
  anydev_event *failed = record(queue);
  assert_inherits_from(failed);
  ASSERT_FAILED(anydev_queue_sync(queue));
  assert_inherits_from(failed);
  waiter = queue;
  assert_inherits_from(failed);
}

TABLE_TEST(a_queue_inherits_nothing_from_work_after_the_event, rigs) {
  use_rig(_i);
  ASSERT_OK(anydev_queue_wait_event(waiter, record(queue)));
  launch(failing_kernel);
  ASSERT_FAILED(anydev_device_sync(device));
  ASSERT_OK(anydev_queue_sync(waiter));
}

static void follow(anydev_queue *later, anydev_queue *earlier) {
  anydev_event *event;
  ASSERT_OK(anydev_event_record(earlier, &event));
  ASSERT_OK(anydev_queue_wait_event(later, event));
  ASSERT_OK(anydev_event_destroy(event));
}

TABLE_TEST(a_failure_travels_down_a_long_chain_and_names_its_cause, rigs) {
  use_rig(_i);
  anydev_queue *middle = create_queue(device);
  anydev_queue *last = create_queue(device);
  launch(failing_kernel);
  follow(waiter, queue);
  ASSERT_FAILED(anydev_queue_destroy(queue));
  for (int i = 0; i < 2000; i++) {
    follow(middle, waiter);
    follow(waiter, middle);
  }
  follow(last, waiter);
  ASSERT_FAILED(anydev_queue_destroy(last));
  ck_assert_uint_lt(strlen(anydev_last_error()), 100);
}

TEST(waits_that_nobody_syncs_do_not_pile_up) {
  use_rig(ON_FAKE);
  launch(failing_kernel);
  follow(waiter, queue);
  ASSERT_FAILED(anydev_queue_sync(queue));
  for (int i = 0; i < 5000; i++) {
    follow(waiter, queue);
  }
  ck_assert_int_lt(fake()->live_events, 200);
  ASSERT_FAILED(anydev_queue_sync(waiter));
}

TEST(the_loss_of_another_device_fails_a_queue_and_spares_its_device) {
  use_rig(ON_PEERS);
  fake()->next_result = ANYDEV_ERROR_DEVICE_LOST;
  ASSERT_OK(anydev_fill(queue, allocate(device, ANYDEV_MEMORY_DEVICE, 4), "", 1, 4));
  follow(waiter, queue);
  ASSERT_FAILED(anydev_queue_sync(waiter));
  ASSERT_OK(anydev_queue_sync(waiter));
}

// ---- Orders that the application did not ask for

TEST(sharing_emulated_memory_passes_no_failure_on) {
  use_rig(ON_FAKE);
  char *shared = allocate(device, ANYDEV_MEMORY_SHARED, 2);
  launch(failing_kernel);
  ASSERT_OK(anydev_fill(queue, shared, "a", 1, 1));
  ASSERT_OK(anydev_fill(waiter, shared + 1, "b", 1, 1));
  ASSERT_OK(anydev_queue_sync(waiter));
  ASSERT_FAILED(anydev_queue_sync(queue));
}

TABLE_TEST(an_engine_outlives_the_failure_of_a_queue_that_used_it, rigs) {
  use_rig(_i);
  anydev_rng *rng = anydev_default_rng(device, ANYDEV_RNG_MT19937);
  uint32_t *words = allocate(device, ANYDEV_MEMORY_SHARED, 2 * sizeof *words);
  launch(failing_kernel);
  ASSERT_OK(anydev_rng_bits(queue, rng, words, 1));
  ASSERT_FAILED(anydev_queue_sync(queue));
  ASSERT_OK(anydev_rng_bits(queue, rng, words + 1, 1));
  ASSERT_OK(anydev_queue_sync(queue));
  ck_assert_uint_eq(words[1], 2444712010); // Python's second getrandbits(32) after seed(1)
}
