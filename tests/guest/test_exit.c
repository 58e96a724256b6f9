// Exiting with work queued, with handlers that still use their handles, and with threads running.
// Every exit is that of a child, which starts the library itself.
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include "guest/destructors.h"
#include "guest/guest.h"

static struct work work;

// Shared with the children, so that a handler that never ran is noticed.
static atomic_int *handlers_run;

static void exit_after(void (*body)(int), int variant) {
  pid_t child = fork_child();
  if (child == 0) {
    body(variant);
    exit(EXIT_SUCCESS);
  }
  assert_succeeds(child);
}

static void set_up(const char *config) {
  use_backend(config);
  handlers_run = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  ck_assert(handlers_run != MAP_FAILED);
}

static void queue_steps(int count) {
  work_start(&work, backend_device());
  while (count--) {
    ASSERT_OK(work_step(&work));
  }
}

TEST(work_may_still_be_queued) {
  set_up("");
  // The Level Zero test driver is a layer over PoCL, which has its own run. Sanitizers exit slowly.
  int rounds = backend_is("level_zero") || IS_SANITIZED ? 20 : 200;
  for (int round = 0; round < rounds; round++) {
    exit_after(queue_steps, round % 50);
  }
}

// ---- Handlers

static void assert_works_or_is_shut_down(anydev_status status) {
  if (status != ANYDEV_OK || backend_is("cpu")) {
    check_status(status, backend_is("cpu") ? ANYDEV_OK : ANYDEV_ERROR_SHUTDOWN, "", "a late call",
                 __LINE__);
  }
}

static void use_and_release(void) {
  void *memory;
  assert_works_or_is_shut_down(work_step(&work));
  assert_works_or_is_shut_down(work_check(&work));
  assert_works_or_is_shut_down(anydev_event_wait(work.event, ANYDEV_FOREVER));
  assert_works_or_is_shut_down(anydev_alloc(work.device, ANYDEV_MEMORY_DEVICE, 4 << 20, &memory));
  ASSERT_OK(anydev_free(memory));
  work_release(&work);
  assert_works_or_is_shut_down(anydev_device_sync(work.device));
  assert_works_or_is_shut_down(anydev_pool_trim(work.device));
  ck_assert_uint_eq(stats_of(work.device).live_count, 0);
  ++*handlers_run;
}

static int (*const registrars[])(void (*)(void)) = {
    atexit, from_local_static_destructor, from_thread_local_destructor, from_global_destructor};

enum { BEFORE_START, BEFORE_OPEN, BEFORE_BUILD, AFTER_LAUNCH, AFTER_SYNC, MOMENT_COUNT };

static void register_and_work(int variant) {
  int moment = variant % MOMENT_COUNT;
  int (*registrar)(void (*)(void)) = registrars[variant / MOMENT_COUNT];
  if (moment == BEFORE_START) registrar(use_and_release);
  anydev_device *device = backend_device();
  if (moment == BEFORE_OPEN) registrar(use_and_release);
  ck_assert(anydev_default_queue(device));
  if (moment == BEFORE_BUILD) registrar(use_and_release);
  queue_steps(3);
  if (moment == AFTER_LAUNCH) registrar(use_and_release);
  if (moment != AFTER_SYNC) return;
  ASSERT_OK(anydev_queue_sync(work.queue));
  registrar(use_and_release);
}

// When the global's function is set makes no difference.
enum { ORDER_COUNT = (COUNT_OF(registrars) - 1) * MOMENT_COUNT + 1 };

TEST(handlers_and_destructors_release_their_handles_in_any_order) {
  set_up("");
  for (int variant = 0; variant < ORDER_COUNT; variant++) {
    exit_after(register_and_work, variant);
  }
  ck_assert_int_eq(*handlers_run, ORDER_COUNT);
}

static void sync_the_cpu(void) {
  anydev_device *cpu;
  anydev_queue *queue;
  ASSERT_OK(anydev_device_find("cpu:0", &cpu));
  ASSERT_OK(anydev_queue_create(cpu, 0, &queue));
  ASSERT_OK(anydev_queue_destroy(queue));
  ++*handlers_run;
}

static int exit_from_native(void *native_queue, void *user_data) {
  (void)native_queue, (void)user_data;
  exit(EXIT_SUCCESS);
}

static void exit_while_submitting(int unused) {
  (void)unused;
  sync_the_cpu();
  atexit(sync_the_cpu);
  anydev_queue_run_native(anydev_default_queue(backend_device()), exit_from_native, NULL, NULL, 0);
  abort();
}

START_TEST(a_handler_can_use_the_cpu_after_an_exit_from_inside_a_driver) {
  set_up("native = yes");
  exit_after(exit_while_submitting, 0);
  ck_assert_int_eq(*handlers_run, 2);
}
END_TEST

// ---- Other threads

static void *exit_now(void *unused) {
  (void)unused;
  exit(EXIT_SUCCESS);
}

static void *work_and_exit(void *unused) {
  queue_steps(3);
  return exit_now(unused);
}

static void run_thread(void *(*body)(void *), void *argument, bool joins) {
  pthread_t thread;
  ck_assert(pthread_create(&thread, NULL, body, argument) == 0);
  ck_assert((joins ? pthread_join(thread, NULL) : pthread_detach(thread)) == 0);
}

enum { MAIN_THREAD, WORKING_THREAD, UNKNOWN_THREAD, EXITER_COUNT };

static void exit_on(int exiter) {
  atexit(use_and_release);
  if (exiter == WORKING_THREAD) run_thread(work_and_exit, NULL, true);
  queue_steps(3);
  if (exiter == UNKNOWN_THREAD) run_thread(exit_now, NULL, true);
}

// With no cache, PoCL's threads are compiling the kernel as exit begins.
LOOP_TEST(any_thread_may_exit_while_the_driver_compiles, EXITER_COUNT) {
  set_up("[anydev]\ncache = no");
  setenv("POCL_CACHE_DIR", scratch_path("pocl"), 1);
  exit_after(exit_on, _i);
  ck_assert_int_eq(*handlers_run, 1);
}

static void *keep_working(void *context) {
  struct work *own = context;
  for (;;) {
    void *memory;
    assert_works_or_is_shut_down(work_step(own));
    assert_works_or_is_shut_down(anydev_alloc(own->device, ANYDEV_MEMORY_DEVICE, 1 << 20, &memory));
    assert_works_or_is_shut_down(work_check(own));
    ASSERT_OK(anydev_free(memory));
    assert_works_or_is_shut_down(anydev_pool_trim(own->device));
  }
  return NULL;
}

static void linger(void) {
  usleep(5000);
}

static void leave_threads_working(int microseconds) {
  static struct work works[3];
  atexit(linger);
  for (size_t i = 0; i < COUNT_OF(works); i++) {
    work_start(&works[i], backend_device());
    run_thread(keep_working, &works[i], false);
  }
  usleep((useconds_t)microseconds);
}

TEST(threads_may_still_be_working) {
  set_up("");
  for (int round = 0; round < 10; round++) {
    exit_after(leave_threads_working, round * 1500);
  }
}

static void *work_and_end(void *unused) {
  assert_usable(backend_device());
  return unused;
}

static void *outlive_main(void *main_thread) {
  pthread_join(*(pthread_t *)main_thread, NULL);
  assert_usable(backend_device());
  ++*handlers_run;
  _exit(EXIT_SUCCESS);
}

static void end_threads(int ends_main) {
  static pthread_t main_thread;
  main_thread = pthread_self();
  run_thread(work_and_end, NULL, true);
  assert_usable(backend_device());
  if (!ends_main) return;
  run_thread(outlive_main, &main_thread, false);
  pthread_exit(NULL);
}

TEST(the_end_of_a_thread_is_not_exit_even_if_it_is_the_main_one) {
  set_up("");
#ifdef __SANITIZE_THREAD__
  bool ends_main = false; // TSan cannot join the main thread
#else
  bool ends_main = true;
#endif
  exit_after(end_threads, ends_main);
  ck_assert_int_eq(*handlers_run, ends_main);
}

// ---- What the driver sees

static long count_calls(void) {
  const struct fake_control *driver = fake();
  return driver->opens + driver->syncs + driver->copies - driver->live_bytes - driver->live_queues -
         driver->live_events - driver->live_programs;
}

static void release_unseen(void) {
  long calls = count_calls();
  void *memory;
  ASSERT_ERROR(work_step(&work), SHUTDOWN, "fake:0: the process is exiting");
  ASSERT_ERROR(anydev_alloc(device_named("fake:1"), ANYDEV_MEMORY_HOST, 1, &memory), SHUTDOWN, "");
  use_and_release();
  ck_assert_int_eq(count_calls(), calls);
  assert_usable(device_named("cpu:0"));
}

// Registered last, so that it would run before any plain handler of the library's.
static void register_release_unseen(int syncs) {
  queue_steps(1);
  if (syncs) ASSERT_OK(anydev_queue_sync(work.queue));
  atexit(release_unseen);
}

START_TEST(no_call_reaches_the_driver_and_the_cpu_still_works) {
  set_up("");
  exit_after(register_release_unseen, _i);
  ck_assert_int_eq(*handlers_run, 1);
}
END_TEST

static int count_run(const anydev_host_share *share) {
  (void)share;
  ++*handlers_run;
  return 0;
}

static void launch_and_leave(int is_held) {
  anydev_device *device = backend_device();
  anydev_range range = anydev_range_1d(1);
  fake()->is_held = is_held;
  ASSERT_OK(anydev_launch(anydev_default_queue(device), host_kernel(device, count_run, NULL),
                          &range, NULL, 0));
}

START_TEST(exit_waits_for_a_drivers_work_but_not_for_ever) {
  set_up("delay_ms = 50");
  exit_after(launch_and_leave, _i);
  ck_assert_int_eq(*handlers_run, !_i);
}
END_TEST

// ---- A driver's thread-local objects, which exit destroys first

static _Thread_local bool is_destroyed;

static void destroy_thread_local(void) {
  is_destroyed = true;
}

static int use_thread_local(const anydev_host_share *share) {
  (void)share;
  *handlers_run += !is_destroyed;
  return 0;
}

// The fake runs a kernel on the thread that polls for it.
static void queue_a_use_of_thread_local(int unused) {
  (void)unused;
  anydev_device *device = backend_device();
  anydev_range range = anydev_range_1d(1);
  from_thread_local_destructor(destroy_thread_local);
  ASSERT_OK(anydev_launch(create_queue(device), host_kernel(device, use_thread_local, NULL), &range,
                          NULL, 0));
}

START_TEST(exit_does_not_enter_a_driver_on_a_thread_whose_objects_are_gone) {
  set_up("");
  exit_after(queue_a_use_of_thread_local, 0);
  ck_assert_int_eq(*handlers_run, 1);
}
END_TEST

static void start_late(void) {
  int count;
  ASSERT_ERROR(anydev_device_count(&count), SHUTDOWN, "exiting");
  ++*handlers_run;
}

static void register_start_late(int unused) {
  (void)unused;
  atexit(start_late);
}

START_TEST(the_library_does_not_start_during_exit) {
  set_up("");
  exit_after(register_start_late, 0);
  ck_assert_int_eq(*handlers_run, 1);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_set_timeout(tests, 400);
  if (!backend_is("fake")) return;
  tcase_add_loop_test(tests, no_call_reaches_the_driver_and_the_cpu_still_works, 0, 2);
  tcase_add_loop_test(tests, exit_waits_for_a_drivers_work_but_not_for_ever, 0, 2);
  tcase_add_test(tests, exit_does_not_enter_a_driver_on_a_thread_whose_objects_are_gone);
  tcase_add_test(tests, a_handler_can_use_the_cpu_after_an_exit_from_inside_a_driver);
  tcase_add_test(tests, the_library_does_not_start_during_exit);
}
