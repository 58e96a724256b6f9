// Choosing isolation, what crosses to a worker, resets, forks, and what a worker leaves behind.
#include <anydev/rng.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "isolation/rig.h"

static bool is_isolated(const char *selector) {
  return anydev_device_get_info(device_named(selector))->is_isolated;
}

static void assert_exits_well(pid_t child) {
  int ending;
  ck_assert_int_eq(waitpid(child, &ending, 0), child);
  ck_assert_int_eq(ending, 0);
}

// ---- Choosing it

TEST(no_device_is_isolated_by_default_and_none_can_be_reset) {
  ck_assert(!is_isolated("cpu:0"));
  ASSERT_ERROR(anydev_device_reset(device_named("cpu:0")), UNSUPPORTED, "ANYDEV_ISOLATE");
}

TEST(the_variable_overrides_the_key) {
  use_config("[anydev]\nisolate = cpu\n" FAKE("fake") "devices = 2");
  setenv("ANYDEV_ISOLATE", "fake:1", 1);
  ck_assert(!is_isolated("cpu:0") && !is_isolated("fake:0") && is_isolated("fake:1"));
}

TEST(an_option_can_turn_it_off) {
  setenv("ANYDEV_ISOLATE", "*", 1);
  ASSERT_OK(anydev_init(&(anydev_init_options){sizeof(anydev_init_options), .isolate = "!*"}));
  ck_assert(!is_isolated("cpu:0"));
}

TEST(a_bad_selector_is_named) {
  setenv("ANYDEV_ISOLATE", "cpuu:0", 1);
  ASSERT_ERROR(anydev_init(NULL), CONFIG, "ANYDEV_ISOLATE");
}

TEST(a_bad_deadline_is_named) {
  anydev_init_options options = {sizeof options, .isolate = "*", .hang_timeout_ms = -5};
  ASSERT_ERROR(anydev_init(&options), CONFIG, "hang_timeout_ms");
}

// ---- What crosses

static int do_nothing(const anydev_host_share *share) {
  return share == NULL;
}

TEST(what_cannot_cross_says_why) {
  anydev_device *device = isolated_device("");
  anydev_native_device native = {.struct_size = sizeof native};
  ASSERT_ERROR(anydev_device_get_native(device, &native), UNSUPPORTED, "isolated");
  anydev_host_kernel kernel = {sizeof kernel, .name = "nothing", .function = do_nothing};
  anydev_program *program;
  ASSERT_ERROR(
      anydev_program_create(device, ANYDEV_FORMAT_HOST, &kernel, sizeof kernel, NULL, &program),
      UNSUPPORTED, "isolated");
}

TEST(a_worker_that_cannot_open_its_device_says_why_and_goes) {
  use_config("[anydev]\nisolate = fake\n" FAKE("fake") "fail = open");
  anydev_device *device = device_named("fake:0");
  size_t file_count = count_open_files();
  void *memory;
  ASSERT_ERROR(anydev_alloc(device, ANYDEV_MEMORY_DEVICE, 1, &memory), BACKEND, "fake:0");
  ck_assert_int_eq(child_of(getpid()), 0);
  ck_assert_uint_eq(count_open_files(), file_count);
}

TEST(freed_host_memory_no_longer_counts_against_a_limit_on_files) {
  enum { LIMIT = 128 << 20, KEPT = 3 };
  ck_assert(setrlimit(RLIMIT_FSIZE, &(struct rlimit){LIMIT, LIMIT}) == 0);
  anydev_device *device = isolated_device("");
  uint32_t *kept[KEPT] = {0};
  for (uint32_t i = 0; i < 40; i++) {
    uint32_t **oldest = &kept[i % KEPT];
    if (*oldest) ck_assert_uint_eq(**oldest, i - KEPT);
    ASSERT_OK(anydev_free(*oldest));
    ASSERT_OK(anydev_pool_trim(device));
    *oldest = allocate(device, ANYDEV_MEMORY_HOST, (8 + i % 5) << 20);
    ASSERT_OK(anydev_fill(anydev_default_queue(device), *oldest, &i, sizeof i, 8 << 20));
    ASSERT_OK(anydev_device_sync(device));
  }
  void *more;
  ASSERT_ERROR(anydev_alloc(device, ANYDEV_MEMORY_HOST, LIMIT, &more), OUT_OF_MEMORY, "too large");
  assert_works(device);
}

#ifndef __SANITIZE_THREAD__ // which cannot start with a limit on its address space

// With such a limit, a worker does not keep clear of the application.
TEST(shared_memory_gets_past_whatever_a_driver_has_mapped) {
  const size_t size = 16 << 20;
  const rlim_t ample = (rlim_t)1 << 60;
  ck_assert(setrlimit(RLIMIT_AS, &(struct rlimit){ample, ample}) == 0);
  anydev_device *device = isolated_device("");
  anydev_queue *queue = anydev_default_queue(device);
  anydev_program *program = build_kernels(device);
  void *words = allocate(device, ANYDEV_MEMORY_DEVICE, BYTES);
  char *next = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  munmap(next, size);
  char *top = next + size;
  ASSERT_OK(anydev_fill(queue, words, &top, sizeof top, BYTES));
  ASSERT_OK(anydev_queue_sync(queue));

  for (uint32_t i = 0; i < 64; i++) {
    uint32_t *shared = allocate(device, ANYDEV_MEMORY_SHARED, size);
    shared[COUNT - 1] = i;
    ASSERT_OK(launch_add(queue, program, shared, 2));
    ASSERT_OK(anydev_queue_sync(queue));
    ck_assert_uint_eq(shared[COUNT - 1], i + 2);
  }
  ASSERT_OK(anydev_program_destroy(program));
}
#endif

static void *sync_queue(void *queue) {
  ASSERT_OK(anydev_queue_sync(queue));
  return NULL;
}

TEST(a_queue_takes_commands_while_another_thread_syncs_it) {
  anydev_device *device = isolated_device("");
  anydev_queue *queue = create_queue(device);
  anydev_program *program = build_kernels(device);
  uint32_t *gate = memset(allocate(device, ANYDEV_MEMORY_SHARED, 4), 0, 4);
  uint32_t *words = allocate(device, ANYDEV_MEMORY_SHARED, BYTES);
  ASSERT_OK(launch_one(queue, program, "slow", gate));
  pthread_t thread;
  pthread_create(&thread, NULL, sync_queue, queue);
  usleep(20000);
  ASSERT_OK(anydev_fill(queue, words, &(uint32_t){5}, 4, BYTES));
  for (int i = 0; i < 2000; i++) {
    ASSERT_OK(launch_add(queue, program, words, 1));
  }
  *gate = 1;
  pthread_join(thread, NULL);
  ASSERT_OK(anydev_queue_sync(queue));
  ck_assert_uint_eq(words[COUNT - 1], 2005);
  ASSERT_OK(anydev_program_destroy(program));
}

TEST(a_trace_has_the_workers_kernels_and_the_reset) {
  pid_t child = check_fork();
  if (child == 0) {
    anydev_device *device = isolated_device(format("trace = %s", scratch_path("%p.json")));
    assert_works(device);
    ASSERT_OK(anydev_device_reset(device));
    assert_works(device);
    exit(0);
  }
  assert_exits_well(child);
  const char *trace = read_file(scratch_path(format("%d.json", child)), &(size_t){0});
  ASSERT_CONTAINS(trace, "\"reset\"");
  ASSERT_CONTAINS(strstr(trace, "\"reset\""), "\"name\":\"add\"");
  ck_assert(!strstr(trace, "no device time"));
}

// ---- Resets

TEST(a_reset_outdates_all_but_host_and_shared_memory_and_the_default_queue) {
  anydev_device *device = isolated_device("");
  anydev_queue *queue = anydev_default_queue(device);
  anydev_queue *old_queue = create_queue(device);
  anydev_program *old_program = build_kernels(device);
  void *old_words = allocate(device, ANYDEV_MEMORY_DEVICE, BYTES);
  uint32_t *host = allocate(device, ANYDEV_MEMORY_HOST, BYTES);
  anydev_graph *old_graph;
  ASSERT_OK(anydev_graph_begin(old_queue));
  ASSERT_OK(launch_add(old_queue, old_program, host, 1));
  ASSERT_OK(anydev_graph_end(old_queue, &old_graph));
  anydev_event *old_event = record(queue);
  ASSERT_OK(anydev_device_reset(device));

  anydev_program *program = build_kernels(device);
  ASSERT_ERROR(launch_add(old_queue, program, host, 1), DEVICE_LOST, "the queue is from before");
  ASSERT_ERROR(launch_add(queue, old_program, host, 1), DEVICE_LOST, "program is from before");
  ASSERT_ERROR(launch_add(queue, program, old_words, 1), DEVICE_LOST, "memory is from before");
  ASSERT_ERROR(anydev_copy(queue, host, old_words, BYTES), DEVICE_LOST, "memory is from before");
  ASSERT_ERROR(anydev_graph_launch(queue, old_graph), DEVICE_LOST, "from before");
  ASSERT_ERROR(anydev_queue_sync(old_queue), DEVICE_LOST, "anydev_device_reset");
  ASSERT_ERROR(anydev_event_wait(old_event, 0), DEVICE_LOST, "anydev_device_reset");
  ck_assert_ptr_eq(anydev_default_queue(device), queue);
  assert_works(device);

  ASSERT_OK(anydev_event_destroy(old_event));
  ASSERT_OK(anydev_graph_destroy(old_graph));
  ASSERT_OK(anydev_queue_destroy(old_queue));
  ASSERT_OK(anydev_program_destroy(old_program));
  ASSERT_OK(anydev_program_destroy(program));
  ASSERT_OK(anydev_free(old_words));
  assert_works(device);
  ASSERT_OK(anydev_pool_trim(device));
  ck_assert_uint_eq(count_mappings("anydev-channels"), 1);
}

TEST(new_memory_is_never_at_an_old_pointer_nor_in_an_old_slab) {
  anydev_device *device = isolated_device("");
  char *old[20];
  for (size_t i = 0; i < COUNT_OF(old); i++) {
    old[i] = allocate(device, ANYDEV_MEMORY_DEVICE, BYTES);
    void *neighbour = allocate(device, ANYDEV_MEMORY_DEVICE, BYTES);
    anydev_pointer_info info;
    ASSERT_OK(anydev_pointer_query(old[i], &info));
    ck_assert_uint_eq(info.flags, ANYDEV_POINTER_NATIVE);
    for (size_t j = 0; j < i; j++) {
      ck_assert(old[j] + BYTES <= old[i] || old[i] + BYTES <= old[j]);
    }
    ASSERT_OK(anydev_fill(anydev_default_queue(device), old[i], "", 1, BYTES));
    ASSERT_OK(anydev_device_reset(device));
    ASSERT_OK(anydev_free(neighbour));
  }
}

TEST(memory_that_a_worker_took_with_it_no_longer_counts) {
  use_config("[anydev]\nisolate = fake\n" FAKE("fake") "memory_mib = 64");
  anydev_device *device = device_named("fake:0");
  allocate(device, ANYDEV_MEMORY_DEVICE, 48 << 20);
  ASSERT_OK(anydev_device_reset(device));
  allocate(device, ANYDEV_MEMORY_DEVICE, 48 << 20);
}

static void draw(anydev_device *device, anydev_rng *rng, uint32_t results[COUNT]) {
  uint32_t *words = allocate(device, ANYDEV_MEMORY_DEVICE, BYTES);
  ASSERT_OK(anydev_rng_bits(anydev_default_queue(device), rng, words, COUNT));
  ASSERT_OK(anydev_copy(anydev_default_queue(device), results, words, BYTES));
  ASSERT_OK(anydev_free(words));
}

LOOP_TEST(random_numbers_go_on_across_resets_as_on_a_direct_device, 3) {
  anydev_device *devices[] = {isolated_device(""), device_named("cpu:0")};
  for (int round = 0; round < 3; round++) {
    uint32_t results[2][COUNT];
    for (int i = 0; i < 2; i++) {
      draw(devices[i], anydev_default_rng(devices[i], (anydev_rng_engine)_i), results[i]);
    }
    ck_assert_mem_eq(results[0], results[1], BYTES);
    ASSERT_OK(anydev_device_reset(devices[0]));
  }
  ck_assert_uint_le(count_mappings("anydev-channels"), 2);
}

// ---- Forks and ends

TEST(a_child_resets_the_device_and_has_a_worker_and_memory_of_its_own) {
  anydev_device *device = isolated_device("");
  anydev_queue *queue = anydev_default_queue(device);
  anydev_program *program = build_kernels(device);
  uint32_t *words = allocate(device, ANYDEV_MEMORY_SHARED, BYTES);
  ASSERT_OK(anydev_fill(queue, words, &(uint32_t){7}, 4, BYTES));
  ASSERT_OK(anydev_queue_sync(queue));
  int turn[2];
  ck_assert(pipe(turn) == 0);
  pid_t child = check_fork();
  if (child == 0) {
    ck_assert(read(turn[0], &(char){0}, 1) == 1);
    ASSERT_ERROR(launch_add(queue, program, words, 1), FORKED, "anydev_device_reset");
    ASSERT_OK(anydev_device_reset(device));
    ASSERT_OK(launch_add(queue, build_kernels(device), words, 100));
    ASSERT_OK(anydev_queue_sync(queue));
    ck_assert_uint_eq(words[COUNT - 1], 107);
    assert_works(device);
    _exit(0);
  }
  ASSERT_OK(launch_add(queue, program, words, 1));
  ASSERT_OK(anydev_queue_sync(queue));
  ck_assert(write(turn[1], "", 1) == 1);
  assert_exits_well(child);
  ck_assert_uint_eq(words[COUNT - 1], 8);
  ASSERT_OK(anydev_program_destroy(program));
  assert_works(device);
}

// Its own child lives on, and must not keep the worker alive.
TEST(a_busy_worker_ends_with_an_application_that_is_killed) {
  int news[2];
  ck_assert(pipe(news) == 0);
  pid_t processes[3];
  pid_t application = check_fork();
  if (application == 0) {
    anydev_device *device = isolated_device("");
    void *words = allocate(device, ANYDEV_MEMORY_SHARED, BYTES);
    ASSERT_OK(launch_one(anydev_default_queue(device), build_kernels(device), "spin", words));
    processes[0] = child_of(getpid());
    processes[1] = find_worker();
    processes[2] = fork();
    if (processes[2]) ck_assert(write(news[1], processes, sizeof processes) > 0);
    pause();
  }
  ck_assert(read(news[0], processes, sizeof processes) > 0);
  kill(application, SIGKILL);
  wait_until_gone(processes[0]);
  wait_until_gone(processes[1]);
  ck_assert(kill(processes[2], SIGKILL) == 0);
}

#ifndef __SANITIZE_THREAD__ // which has a thread of its own that keeps waking

// The time that the process's threads have run for, in nanoseconds.
static long long run_time_of(pid_t process) {
  clockid_t clock;
  struct timespec time;
  ck_assert(clock_getcpuclockid(process, &clock) == 0 && clock_gettime(clock, &time) == 0);
  return time.tv_sec * 1000000000LL + time.tv_nsec;
}

TEST(an_idle_worker_comes_to_a_complete_rest) {
  assert_works(isolated_device("hang_timeout_ms = 60000"));
  pid_t supervisor = child_of(getpid());
  pid_t worker = find_worker();
  for (long long before = 0, now = 1; now != before; usleep(300000)) {
    before = now;
    now = run_time_of(supervisor) + run_time_of(worker);
  }
  ck_assert_int_eq(find_worker(), worker);
}
#endif
