// Time-outs, device loss, lifetimes and emulation, on devices that fail on request.
#include <pthread.h>

#include "support/harness.h"

static anydev_device *device;
static anydev_queue *queue;
static void *word;

static void use_device(const char *selector, const char *keys) {
  use_config(format(FAKE("acme") "%s", keys));
  device = device_named(selector);
  queue = create_queue(device);
  word = allocate(device, ANYDEV_MEMORY_DEVICE, 4);
}

static void submit_fill(anydev_queue *target) {
  ASSERT_OK(anydev_fill(target, word, "", 1, 4));
}

static int increment(const anydev_host_share *share) {
  ++*(uint32_t *)share->args[0];
  return 0;
}

static void launch(anydev_kernel *kernel, void *pointer) {
  anydev_range range = anydev_range_1d(1);
  ASSERT_OK(anydev_launch(queue, kernel, &range, (anydev_arg[]){ANYDEV_PTR(pointer)}, 1));
}

TEST(a_timed_wait_times_out_and_can_be_repeated) {
  use_device("acme", "");
  fake()->is_held = true;
  submit_fill(queue);
  anydev_event *event = record(queue);
  ASSERT_ERROR(anydev_event_wait(event, 0), TIMEOUT, "acme:0");
  ASSERT_ERROR(anydev_event_wait(event, 3000000), TIMEOUT, "still running");
  fake()->is_held = false;
  ASSERT_OK(anydev_event_wait(event, ANYDEV_FOREVER - 1));
}

TEST(device_loss_is_permanent_and_spares_other_plugins) {
  use_device("acme", "");
  ASSERT_OK(anydev_free(allocate(device, ANYDEV_MEMORY_DEVICE, 4)));
  fake()->next_result = ANYDEV_ERROR_DEVICE_LOST;
  submit_fill(queue);
  ASSERT_ERROR(anydev_queue_sync(queue), DEVICE_LOST, "acme:0");
  ASSERT_ERROR(anydev_queue_sync(queue), DEVICE_LOST, "acme:0");
  ASSERT_ERROR(anydev_device_sync(device), DEVICE_LOST, "acme:0");
  ASSERT_ERROR(anydev_fill(queue, word, "", 1, 4), DEVICE_LOST, "acme:0");
  ASSERT_ERROR(anydev_alloc(device, ANYDEV_MEMORY_DEVICE, 4, &(void *){NULL}), DEVICE_LOST,
               "acme:0");

  anydev_queue *healthy = anydev_default_queue(device_named("cpu:0"));
  uint32_t *theirs = allocate(device_named("cpu:0"), ANYDEV_MEMORY_SHARED, 4);
  ASSERT_ERROR(anydev_copy(healthy, theirs, word, 4), DEVICE_LOST, "acme:0");
  ASSERT_OK(anydev_copy(healthy, theirs, &(uint32_t){6}, 4));
  ck_assert_uint_eq(*theirs, 6);
  ASSERT_OK(anydev_free(word));
  ASSERT_OK(anydev_queue_destroy(queue));
  ASSERT_OK(anydev_pool_trim(device));
  ck_assert(fake()->live_bytes == 0 && fake()->live_queues == 0);
}

TEST(destroying_with_work_pending_neither_waits_nor_leaks) {
  use_device("acme", "");
  anydev_queue *waiter = create_queue(device);
  anydev_host_kernel table = {sizeof table, "test", increment, NULL, 0, NULL};
  anydev_program *program;
  anydev_kernel *kernel;
  anydev_event *event;
  ASSERT_OK(
      anydev_program_create(device, ANYDEV_FORMAT_HOST, &table, sizeof table, NULL, &program));
  ASSERT_OK(anydev_kernel_get(program, "test", &kernel));
  fake()->is_held = true;
  submit_fill(queue);
  launch(kernel, word);
  ASSERT_OK(anydev_event_record(queue, &event));
  ASSERT_OK(anydev_queue_wait_event(waiter, event));
  ASSERT_OK(anydev_event_destroy(event));
  ASSERT_OK(anydev_program_destroy(program));
  ASSERT_OK(anydev_free(word));
  ASSERT_OK(anydev_pool_trim(device));
  fake()->is_held = false;
  ASSERT_OK(anydev_queue_destroy(queue));
  ASSERT_OK(anydev_queue_destroy(waiter));
  ASSERT_OK(anydev_pool_trim(device));
  ck_assert_int_eq(fake()->live_events, 0);
  ck_assert_int_eq(fake()->live_programs, 0);
  ck_assert_int_eq(fake()->live_queues, 0);
  ck_assert_int_eq(fake()->live_bytes, 0);
}

TEST(events_that_nobody_waits_for_do_not_pile_up) {
  use_device("acme", "");
  for (int i = 0; i < 5000; i++) {
    anydev_event *event;
    ASSERT_OK(anydev_event_record(queue, &event));
    ASSERT_OK(anydev_event_destroy(event));
  }
  ck_assert_int_lt(fake()->live_events, 100);
}

TEST(emulated_memory_travels_once_each_way_for_a_run_of_launches) {
  use_device("acme", "");
  uint32_t *counter = allocate(device, ANYDEV_MEMORY_SHARED, 1000);
  anydev_kernel *kernel = host_kernel(device, increment, NULL);
  *counter = 5;
  fake()->is_held = true;
  for (int i = 0; i < 100; i++) {
    launch(kernel, counter);
  }
  fake()->is_held = false;
  ASSERT_OK(anydev_queue_sync(queue));
  ck_assert_uint_eq(*counter, 105);
  ck_assert_int_eq(fake()->copied_bytes, 2000);
}

TEST(emulated_memory_does_not_keep_the_last_queue_that_named_it) {
  use_device("acme", "");
  uint32_t *shared = allocate(device, ANYDEV_MEMORY_SHARED, 4);
  long queue_count = fake()->live_queues;
  for (uint32_t i = 0; i < 3; i++) {
    anydev_queue *brief = create_queue(device);
    ASSERT_OK(anydev_fill(brief, shared, &i, sizeof i, sizeof i));
    ASSERT_OK(anydev_queue_destroy(brief));
    ck_assert_uint_eq(*shared, i);
    ck_assert_int_eq(fake()->live_queues, queue_count);
  }
}

TEST(emulated_memory_does_not_make_copies_or_fills_block) {
  use_device("acme", "");
  uint32_t *first = allocate(device, ANYDEV_MEMORY_SHARED, 4);
  uint32_t *second = allocate(device, ANYDEV_MEMORY_HOST, 4);
  fake()->is_held = true;
  ASSERT_OK(anydev_fill(queue, first, &(uint32_t){9}, 4, 4));
  ASSERT_OK(anydev_fill(queue, second, "", 1, 4));
  ASSERT_OK(anydev_copy(create_queue(device), second, first, 4));
  fake()->is_held = false;
  ASSERT_OK(anydev_device_sync(device));
  ck_assert_uint_eq(*second, 9);
}

TEST(host_memory_that_is_only_copied_takes_no_device_memory) {
  use_device("acme", "");
  long before = fake()->live_bytes;
  void *staging = allocate(device, ANYDEV_MEMORY_HOST, 8 << 20);
  ASSERT_OK(anydev_fill(queue, staging, "", 1, 4));
  ASSERT_OK(anydev_copy(queue, (char *)staging + 4, staging, 4));
  ASSERT_OK(anydev_copy(queue, word, staging, 4));
  ASSERT_OK(anydev_queue_sync(queue));
  ck_assert_int_eq(fake()->live_bytes, before);
}

TEST(a_twin_follows_the_pools_rules_when_memory_is_short) {
  use_device("acme", "memory_mib = 16");
  fake()->driver_limit = 16L << 20;
  uint32_t *counter = allocate(device, ANYDEV_MEMORY_HOST, 12 << 20);
  ASSERT_OK(anydev_free(allocate(device, ANYDEV_MEMORY_DEVICE, 8 << 20)));
  *counter = 1;
  launch(host_kernel(device, increment, NULL), counter);
  ASSERT_OK(anydev_queue_sync(queue));
  ck_assert_uint_eq(*counter, 2);
  fake()->driver_limit = 0;
  ASSERT_ERROR(anydev_alloc(device, ANYDEV_MEMORY_DEVICE, 8 << 20, &word), OUT_OF_MEMORY, "in use");
  ASSERT_OK(anydev_free(counter));
  ASSERT_OK(anydev_alloc(device, ANYDEV_MEMORY_DEVICE, 12 << 20, &word));
}

static void *read_word(void *source) {
  uint32_t value = 0;
  ASSERT_OK(anydev_copy(create_queue(device), &value, source, 4));
  return value == 1 ? source : NULL;
}

TEST(a_copy_that_waits_for_emulated_memory_holds_up_no_other_launch) {
  use_device("acme", "");
  uint32_t *counters[] = {allocate(device, ANYDEV_MEMORY_SHARED, 4),
                          allocate(device, ANYDEV_MEMORY_SHARED, 4)};
  *counters[0] = *counters[1] = 0;
  anydev_kernel *kernel = host_kernel(device, increment, NULL);
  fake()->is_held = true;
  launch(kernel, counters[0]);
  pthread_t reader;
  void *result;
  ck_assert(!pthread_create(&reader, NULL, read_word, counters[0]));
  while (fake()->syncs == 0) {
    sched_yield();
  }
  launch(kernel, counters[1]);
  fake()->is_held = false;
  ck_assert(!pthread_join(reader, &result) && result);
}

TEST(a_value_must_be_readable_and_of_a_sane_size) {
  use_device("acme", "");
  anydev_kernel *kernel = host_kernel(device, increment, NULL);
  anydev_range range = anydev_range_1d(1);
  anydev_arg args[] = {ANYDEV_VALUE(*(uint32_t *)word), {ANYDEV_ARG_VALUE, SIZE_MAX, &range}};
  ASSERT_ERROR(anydev_launch(queue, kernel, &range, args, 1), INVALID_ARGUMENT, "in device memory");
  ASSERT_ERROR(anydev_launch(queue, kernel, &range, args + 1, 1), INVALID_ARGUMENT,
               "at most 65536");
}

TEST(the_core_fills_when_the_driver_refuses) {
  use_device("acme", "");
  fake()->refuses_fills = true;
  size_t count = (3 << 18) + 1;
  uint32_t *words = allocate(device, ANYDEV_MEMORY_SHARED, 4 * count);
  ASSERT_OK(anydev_fill(queue, words, &(uint32_t){0x01020304}, 4, 4 * count));
  ASSERT_OK(anydev_queue_sync(queue));
  ck_assert(words[0] == 0x01020304 && memcmp(words, words + 1, 4 * (count - 1)) == 0);
  ck_assert_str_eq(anydev_last_error(), "");
}

TEST(peers_copy_and_wait_without_the_host) {
  use_device("acme:0", "devices = 2\npeers = yes");
  anydev_device *peer = device_named("acme:1");
  anydev_queue *their_queue = create_queue(peer);
  fake()->is_held = true;
  submit_fill(queue);
  ASSERT_OK(anydev_queue_wait_event(their_queue, record(queue)));
  ASSERT_OK(anydev_copy(their_queue, allocate(peer, ANYDEV_MEMORY_DEVICE, 4), word, 4));
  fake()->is_held = false;
  ASSERT_OK(anydev_queue_sync(their_queue));
  ck_assert_int_eq(fake()->copies, 1);
}

TEST(a_backend_without_kernels_says_so) {
  use_device("acme", "omit = kernels");
  ck_assert_uint_eq(anydev_device_get_info(device)->formats, 0);
  ASSERT_ERROR(anydev_program_create(device, ANYDEV_FORMAT_OPENCL_C, "x", 0, NULL,
                                     &(anydev_program *){NULL}),
               UNSUPPORTED, "runs no kernels");
}
