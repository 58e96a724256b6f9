// The CPU plugin in the child of a fork, whatever the parent was doing.
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "guest/guest.h"

static struct work work;
static anydev_device *cpu;

static void set_up(void) {
  use_config("[plugin cpu]\nthreads = 3\n");
  cpu = anydev_default_device();
  work_start(&work, cpu);
}

static void launch(anydev_queue *queue, anydev_kernel *kernel) {
  anydev_range range = anydev_range_1d(1);
  ASSERT_OK(anydev_launch(queue, kernel, &range, NULL, 0));
}

static void go_on_working(void) {
  ASSERT_OK(anydev_event_wait(work.event, ANYDEV_FOREVER));
  ASSERT_OK(work_step(&work));
  ASSERT_OK(work_check(&work));
  work_release(&work);
  assert_usable(cpu);
  ASSERT_OK(anydev_device_sync(cpu));
  ASSERT_OK(anydev_pool_trim(cpu));
}

static void fork_again(void) {
  in_child(go_on_working);
  ASSERT_OK(work_step(&work));
  in_child(go_on_working);
  go_on_working();
}

TEST(handles_are_inherited_for_generations) {
  set_up();
  in_child(fork_again);
  go_on_working();
}

// ---- Work that is queued at the fork

static atomic_int runs;
static atomic_bool is_released;

static int dawdle(const anydev_host_share *share) {
  (void)share;
  usleep(1000);
  runs++;
  return 0;
}

static int wait_for_release(const anydev_host_share *share) {
  runs++;
  while (!is_released) {
    dawdle(share);
  }
  return 0;
}

enum { SLOW_COMMANDS = 200 };

// A poll, unlike a sync, leaves the running to the workers.
static void finish_queued_work(void) {
  anydev_event *end = record(work.queue);
  while (anydev_event_wait(end, 0) == ANYDEV_ERROR_TIMEOUT) {
    usleep(1000);
  }
  ck_assert_int_eq(runs, SLOW_COMMANDS);
  go_on_working();
}

TEST(queued_work_runs_exactly_once_in_each_process) {
  set_up();
  anydev_queue *slow = anydev_default_queue(cpu);
  anydev_kernel *kernel = host_kernel(cpu, dawdle, NULL);
  for (int i = 0; i < SLOW_COMMANDS; i++) {
    launch(slow, kernel);
    ASSERT_OK(anydev_queue_wait_event(work.queue, record(slow)));
    ASSERT_OK(work_step(&work));
  }
  in_child(finish_queued_work);
  finish_queued_work();
}

enum { REPLAYED_COMMANDS = 2000 };

static int dawdle_until_release(const anydev_host_share *share) {
  if (!is_released) return dawdle(share);
  runs++;
  return 0;
}

static void finish_replay(void) {
  is_released = true;
  ASSERT_OK(anydev_queue_sync(work.queue));
  ck_assert_int_eq(runs, REPLAYED_COMMANDS);
}

// The whole replay would take longer than a fork waits.
TEST(a_fork_comes_between_two_commands_of_a_replay) {
  set_up();
  anydev_queue *recorder = create_queue(cpu);
  anydev_kernel *kernel = host_kernel(cpu, dawdle_until_release, NULL);
  anydev_graph *graph;
  ASSERT_OK(anydev_graph_begin(recorder));
  for (int i = 0; i < REPLAYED_COMMANDS; i++) {
    launch(recorder, kernel);
  }
  ASSERT_OK(anydev_graph_end(recorder, &graph));
  ASSERT_OK(anydev_graph_launch(work.queue, graph));
  ASSERT_OK(anydev_graph_destroy(graph));
  while (!runs) {
    usleep(100);
  }
  in_child(finish_replay);
  finish_replay();
}

static anydev_event *after_stuck_kernel;

static void find_work_dropped(void) {
  ASSERT_ERROR(anydev_event_wait(after_stuck_kernel, ANYDEV_FOREVER), FORKED, "cut short");
  ASSERT_ERROR(anydev_queue_sync(anydev_default_queue(cpu)), FORKED, "cut short");
  ASSERT_OK(anydev_fill(anydev_default_queue(cpu), work.shared, "c", 1, 64));
  ASSERT_OK(anydev_queue_sync(anydev_default_queue(cpu)));
  ck_assert(((const char *)work.shared)[63] == 'c');
  go_on_working();
}

static void *sync_device(void *device) {
  ASSERT_OK(anydev_device_sync(device));
  return NULL;
}

TEST(a_kernel_that_does_not_end_costs_the_child_only_that_queues_work) {
  set_up();
  ASSERT_OK(anydev_queue_sync(work.queue));
  launch(anydev_default_queue(cpu), host_kernel(cpu, wait_for_release, NULL));
  after_stuck_kernel = record(anydev_default_queue(cpu));
  pthread_t waiter;
  ck_assert(pthread_create(&waiter, NULL, sync_device, cpu) == 0);
  while (!runs) {
    usleep(1000);
  }
  in_child(find_work_dropped);
  is_released = true;
  pthread_join(waiter, NULL);
  ASSERT_OK(anydev_event_wait(after_stuck_kernel, 0));
  go_on_working();
}

// ---- Threads that are inside the library

static atomic_bool is_stopping;
static const void *binary;
static size_t binary_size;

static void load_module(void) {
  anydev_program *program;
  ASSERT_OK(anydev_program_create(cpu, ANYDEV_FORMAT_NATIVE, binary, binary_size, NULL, &program));
  ASSERT_OK(anydev_program_destroy(program));
}

static void ignore_message(anydev_log_level level, const char *message, void *user_data) {
  (void)level;
  (void)message;
  (void)user_data;
}

static void churn_memory(void) {
  for (size_t size = 1; size < 4 << 20; size *= 3) {
    ASSERT_OK(anydev_free(allocate(cpu, ANYDEV_MEMORY_HOST, size)));
  }
}

static void churn_handles(void) {
  assert_usable(cpu);
  ASSERT_OK(anydev_pool_trim(cpu));
}

static void churn_default_queue(void) {
  anydev_queue *queue = anydev_default_queue(cpu);
  void *memory;
  ASSERT_OK(anydev_queue_alloc(queue, ANYDEV_MEMORY_DEVICE, 1 << 20, &memory));
  ASSERT_OK(anydev_fill(queue, memory, "x", 1, 1 << 20));
  ASSERT_OK(anydev_queue_free(queue, memory));
  ASSERT_OK(anydev_queue_sync(queue));
}

static void churn_log(void) {
  ASSERT_OK(anydev_log_add(ANYDEV_LOG_DEBUG, ignore_message, NULL));
  ASSERT_OK(anydev_log_remove(ignore_message, NULL));
}

static void (*churns[])(void) = {churn_memory, churn_handles, churn_default_queue, churn_log,
                                 load_module};

static void *repeat(void *churn) {
  while (!is_stopping) {
    (*(void (**)(void))churn)();
  }
  return NULL;
}

static void do_everything(void) {
  for (size_t i = 0; i < COUNT_OF(churns); i++) {
    churns[i]();
  }
  go_on_working();
}

START_TEST(no_lock_is_inherited_from_a_busy_thread) {
  set_up();
  anydev_program *program;
  ASSERT_OK(
      anydev_program_create(cpu, ANYDEV_FORMAT_OPENCL_C, "kernel void k() {}", 0, NULL, &program));
  ASSERT_OK(anydev_program_get_binary(program, &binary, &binary_size));
  pthread_t threads[COUNT_OF(churns)];
  for (size_t i = 0; i < COUNT_OF(threads); i++) {
    ck_assert(pthread_create(&threads[i], NULL, repeat, &churns[i]) == 0);
  }
  for (int round = 0; round < 100; round++) {
    ASSERT_OK(work_step(&work));
    in_child(do_everything);
  }
  is_stopping = true;
  for (size_t i = 0; i < COUNT_OF(threads); i++) {
    pthread_join(threads[i], NULL);
  }
  ASSERT_OK(anydev_program_destroy(program));
  go_on_working();
}
END_TEST

static void use_default_device(void) {
  assert_usable(anydev_default_device());
}

static void *start_library(void *unused) {
  use_default_device();
  return unused;
}

static void hold_up_start(anydev_log_level level, const char *message, void *user_data) {
  ignore_message(level, message, user_data);
  if (runs++ == 0) usleep(100000);
}

TEST(a_fork_waits_for_another_thread_to_start_the_library) {
  pthread_t thread;
  ASSERT_OK(anydev_log_add(ANYDEV_LOG_INFO, hold_up_start, NULL));
  ck_assert(pthread_create(&thread, NULL, start_library, NULL) == 0);
  while (!runs) {
    usleep(1000);
  }
  in_child(use_default_device);
  pthread_join(thread, NULL);
}

static void fork_at_each_message(anydev_log_level level, const char *message, void *user_data) {
  ignore_message(level, message, user_data);
  pid_t child = fork_child();
  if (child == 0) _exit(EXIT_SUCCESS);
  assert_succeeds(child);
  runs++;
}

// As a driver does that runs a linker.
TEST(code_that_the_library_calls_may_fork) {
  ASSERT_OK(anydev_log_add(ANYDEV_LOG_INFO, fork_at_each_message, NULL));
  use_default_device();
  ck_assert_int_gt(runs, 3);
}

void add_tests(TCase *tests) {
#ifdef __SANITIZE_ADDRESS__
  (void)tests, (void)no_lock_is_inherited_from_a_busy_thread;
  puts("left out the test of busy threads: the child would inherit the locks of ASan's allocator");
#else
  tcase_add_test(tests, no_lock_is_inherited_from_a_busy_thread);
#endif
}
