// Which of a driver's devices the child of a fork can use.
#include <pthread.h>
#include <unistd.h>

#include "guest/guest.h"

static struct work work;

static void assert_forked(anydev_device *device) {
  void *memory;
  anydev_queue *queue;
  ASSERT_ERROR(anydev_alloc(device, ANYDEV_MEMORY_DEVICE, 1 << 16, &memory), FORKED, "forked");
  ASSERT_ERROR(anydev_queue_create(device, 0, &queue), FORKED, anydev_device_get_info(device)->id);
}

// Calls `check` for the devices of the driver under test, and makes sure that the rest work.
static void check_devices(void (*check)(anydev_device *)) {
  const char *driver = anydev_device_get_info(backend_device())->driver;
  int count;
  int own_count = 0;
  ASSERT_OK(anydev_device_count(&count));
  for (int i = 0; i < count; i++) {
    anydev_device *device;
    ASSERT_OK(anydev_device_from_index(i, &device));
    bool is_own = strcmp(anydev_device_get_info(device)->driver, driver) == 0;
    (is_own ? check : assert_usable)(device);
    own_count += is_own;
  }
  ck_assert_int_ge(own_count, 2);
  ck_assert_int_eq(count - own_count, backend_is("opencl") ? 3 : 1);
}

// The same library under a second name.
static void set_up(void) {
  const char *path = format("%s/libanydev_%s.so", PLUGIN_FOLDER, backend());
  use_backend(format("[plugin alias]\npath = %s\n%s", backend_is("fake") ? FAKE_PLUGIN : path,
                     backend_is("cuda") ? "loader = " FAKE_CUDA : ""));
}

static void use_every_device(void) {
  check_devices(assert_usable);
}

TEST(a_child_forked_after_mere_listing_can_use_every_device) {
  set_up();
  ck_assert(backend_device());
  in_child(use_every_device);
  use_every_device();
}

static void find_driver_forked(void) {
  check_devices(assert_forked);
}

static void find_it_forked_in_a_grandchild_too(void) {
  in_child(find_driver_forked);
  find_driver_forked();
}

TEST(an_open_driver_is_forked_on_all_its_devices_and_no_other_driver_is) {
  set_up();
  assert_usable(backend_device());
  in_child(find_it_forked_in_a_grandchild_too);
  use_every_device();
}

static void find_device_forked(void) {
  assert_forked(backend_device());
  assert_usable(device_named("cpu:0"));
}

TEST(listing_inline_counts_as_opening) {
  set_up();
  setenv("ANYDEV_PROBE", "inline", 1);
  ck_assert(backend_device());
  in_child(find_device_forked);
}

// ---- Inherited handles

static void *on_cpu;

static void release_inherited_handles(void) {
  anydev_device *cpu = device_named("cpu:0");
  ASSERT_ERROR(work_step(&work), FORKED, "");
  ASSERT_ERROR(work_check(&work), FORKED, "");
  ASSERT_ERROR(anydev_queue_sync(work.queue), FORKED, "");
  ASSERT_ERROR(anydev_event_wait(work.event, ANYDEV_FOREVER), FORKED, "");
  ASSERT_ERROR(anydev_device_sync(work.device), FORKED, "");
  ASSERT_ERROR(anydev_copy(anydev_default_queue(cpu), on_cpu, work.words, 4), FORKED, "");
  ASSERT_ERROR(anydev_queue_wait_event(anydev_default_queue(cpu), work.event), FORKED, "");
  work_release(&work);
  ASSERT_ERROR(anydev_pool_trim(work.device), FORKED, "");
  ck_assert_uint_eq(stats_of(work.device).live_count, 0);
  // The driver's copy into this block must not keep it out of the pool.
  ASSERT_OK(anydev_free(on_cpu));
  ASSERT_OK(anydev_device_sync(cpu));
  ck_assert_uint_eq(stats_of(cpu).pending_bytes, 0);
}

static void start_work_that_involves_the_cpu(void) {
  set_up();
  on_cpu = allocate(device_named("cpu:0"), ANYDEV_MEMORY_HOST, 4);
  work_start(&work, backend_device());
  ASSERT_OK(anydev_copy(work.queue, on_cpu, work.words, 4));
}

TEST(a_child_releases_what_it_inherited_and_exits) {
  start_work_that_involves_the_cpu();
  pid_t child = fork_child();
  if (child == 0) {
    release_inherited_handles();
    exit(EXIT_SUCCESS);
  }
  assert_succeeds(child);
  ASSERT_OK(work_check(&work));
  work_release(&work);
}

static void release_unseen(void) {
  const struct fake_control *driver = fake();
  long live =
      driver->live_bytes + driver->live_queues + driver->live_events + driver->live_programs;
  long syncs = driver->syncs;
  release_inherited_handles();
  ck_assert_int_eq(
      driver->live_bytes + driver->live_queues + driver->live_events + driver->live_programs, live);
  ck_assert_int_eq(driver->syncs, syncs);
}

static void *sync_queue(void *queue) {
  ASSERT_OK(anydev_queue_sync(queue));
  return NULL;
}

START_TEST(releasing_neither_enters_the_driver_nor_waits_for_a_thread_that_was_in_it) {
  fake()->is_held = true;
  start_work_that_involves_the_cpu();
  long syncs = fake()->syncs;
  pthread_t waiter;
  ck_assert(pthread_create(&waiter, NULL, sync_queue, work.queue) == 0);
  while (fake()->syncs == syncs) {
    usleep(1000);
  }
  in_child(release_unseen);
  fake()->is_held = false;
  pthread_join(waiter, NULL);
  work_release(&work);
}
END_TEST

void add_tests(TCase *tests) {
  if (!backend_is("fake")) return;
  tcase_add_test(tests, releasing_neither_enters_the_driver_nor_waits_for_a_thread_that_was_in_it);
}
