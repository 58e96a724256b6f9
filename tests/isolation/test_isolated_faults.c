// The application outlives whatever happens to its worker. ROUNDS says how often one is killed.
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "faults/random.h"
#include "isolation/rig.h"

// ---- One fault

struct scene {
  anydev_device *device;
  anydev_queue *queue;
  anydev_program *program;
  void *zeros;
  uint32_t *host, *shared;
};

static struct scene set_scene(const char *settings) {
  struct scene scene = {.device = isolated_device(settings)};
  scene.queue = anydev_default_queue(scene.device);
  scene.program = build_kernels(scene.device);
  scene.zeros = allocate(scene.device, ANYDEV_MEMORY_DEVICE, BYTES);
  scene.host = allocate(scene.device, ANYDEV_MEMORY_HOST, BYTES);
  scene.shared = allocate(scene.device, ANYDEV_MEMORY_SHARED, BYTES);
  ASSERT_OK(anydev_fill(scene.queue, scene.zeros, "", 1, BYTES));
  ASSERT_OK(anydev_fill(scene.queue, scene.shared, &(uint32_t){7}, 4, BYTES));
  ASSERT_OK(anydev_copy(scene.queue, scene.host, scene.shared, BYTES));
  ASSERT_OK(anydev_queue_sync(scene.queue));
  return scene;
}

static void assert_recovers(const struct scene *scene, const char *cause, const char *command) {
  ASSERT_ERROR(anydev_queue_sync(scene->queue), DEVICE_LOST, cause);
  ASSERT_CONTAINS(anydev_last_error(), command);
  void *memory;
  ASSERT_ERROR(anydev_alloc(scene->device, ANYDEV_MEMORY_HOST, 1, &memory), DEVICE_LOST, cause);
  assert_works(device_named("cpu:0"));

  ASSERT_OK(anydev_device_reset(scene->device));
  ck_assert(scene->host[COUNT - 1] == 7 && scene->shared[COUNT - 1] == 7);
  anydev_program *program = build_kernels(scene->device);
  ASSERT_OK(launch_add(scene->queue, program, scene->host, 1));
  ASSERT_OK(launch_add(scene->queue, program, scene->shared, 2));
  ASSERT_OK(anydev_queue_sync(scene->queue));
  ck_assert(scene->host[COUNT - 1] == 8 && scene->shared[COUNT - 1] == 9);
  ASSERT_OK(anydev_program_destroy(program));
  ASSERT_OK(anydev_program_destroy(scene->program));
  ASSERT_OK(anydev_free(scene->zeros));
  assert_works(scene->device);
}

// The signal is known even to an application that cannot wait for its children.
LOOP_TEST(a_wild_write_is_survived, 2) {
  if (_i) signal(SIGCHLD, SIG_IGN);
  struct scene scene = set_scene("");
  ASSERT_OK(launch_one(scene.queue, scene.program, "scribble", scene.zeros));
  assert_recovers(&scene, "SIGSEGV", "during kernel \"scribble\"");
}

TEST(an_abort_in_the_driver_is_survived) {
  struct scene scene = set_scene("");
  ASSERT_ERROR(anydev_fill(scene.queue, scene.zeros, "abrt", 4, BYTES), DEVICE_LOST, "SIGABRT");
  assert_recovers(&scene, "SIGABRT", "during a fill");
}

TEST(a_device_that_its_driver_loses_comes_back) {
  struct scene scene = set_scene("");
  ASSERT_ERROR(anydev_fill(scene.queue, scene.zeros, "lost", 4, BYTES), DEVICE_LOST, "the bus");
  assert_recovers(&scene, "it fell off the bus", "during a fill");
}

static void *wait_for_loss(void *event) {
  ASSERT_ERROR(anydev_event_wait(event, ANYDEV_FOREVER), DEVICE_LOST, "hang_timeout_ms");
  return NULL;
}

// The deadline leaves a driver time to compile at a first launch.
TEST(an_endless_kernel_is_ended_and_named_among_others) {
  struct scene scene = set_scene("hang_timeout_ms = 4000");
  ASSERT_OK(launch_add(scene.queue, scene.program, scene.zeros, 1));
  ASSERT_OK(launch_one(scene.queue, scene.program, "spin", scene.zeros));
  for (int i = 0; i < 700; i++) {
    ASSERT_OK(launch_add(scene.queue, scene.program, scene.zeros, 1));
  }
  anydev_event *event = record(scene.queue);
  pthread_t thread;
  pthread_create(&thread, NULL, wait_for_loss, event);
  pthread_join(thread, NULL);
  anydev_event_destroy(event);
  assert_recovers(&scene, "hang_timeout_ms = 4000", "during kernel \"spin\"");
}

TEST(an_endless_kernel_without_a_deadline_is_ended_by_a_reset) {
  struct scene scene = set_scene("");
  ASSERT_OK(launch_one(scene.queue, scene.program, "spin", scene.zeros));
  ASSERT_OK(anydev_device_reset(scene.device));
  ASSERT_OK(anydev_program_destroy(scene.program));
  assert_works(scene.device);
}

static void *submit_for_ever(void *context) {
  const struct scene *scene = context;
  uint32_t plain[COUNT];
  while (anydev_copy(scene->queue, plain, scene->zeros, BYTES) == ANYDEV_OK) {
  }
  return NULL;
}

static void *fork_once(void *unused) {
  pid_t child = fork();
  if (child == 0) _exit(0);
  waitpid(child, NULL, 0);
  return unused;
}

TEST(a_reset_ends_a_stuck_submission_that_a_fork_is_waiting_for) {
  struct scene scene = set_scene("");
  kill(find_worker(), SIGSTOP);
  pthread_t threads[2];
  pthread_create(&threads[0], NULL, submit_for_ever, &scene);
  usleep(100000);
  pthread_create(&threads[1], NULL, fork_once, NULL);
  usleep(100000);
  ASSERT_OK(anydev_device_reset(scene.device));
  pthread_join(threads[0], NULL);
  pthread_join(threads[1], NULL);
  ASSERT_OK(anydev_program_destroy(scene.program));
  assert_works(scene.device);
}

TEST(time_for_which_the_application_is_paused_is_no_hang) {
  struct scene scene = set_scene("hang_timeout_ms = 2000");
  void *more_zeros = allocate(scene.device, ANYDEV_MEMORY_DEVICE, BYTES);
  pid_t worker = find_worker();
  kill(worker, SIGSTOP);
  usleep(100000); // for all its threads to hear of it
  ASSERT_OK(anydev_copy(scene.queue, more_zeros, scene.zeros, BYTES));
  usleep(100000);
  ck_assert(system("kill -STOP $PPID; sleep 2.2; kill -CONT $PPID") == 0); // NOLINT(cert-env33-c)
  usleep(100000);
  kill(worker, SIGCONT);
  ASSERT_OK(anydev_queue_sync(scene.queue));
  ASSERT_OK(anydev_program_destroy(scene.program));
}

static int dawdle(void *unused) {
  (void)unused;
  return usleep(1500000);
}

TEST(time_in_the_applications_own_function_is_no_hang) {
  anydev_device *device = isolated_device("hang_timeout_ms = 1000");
  anydev_queue *queues[] = {create_queue(device), create_queue(device)};
  ASSERT_OK(anydev_queue_call(queues[0], dawdle, NULL));
  anydev_event *event = record(queues[0]);
  ASSERT_OK(anydev_queue_wait_event(queues[1], event));
  ASSERT_OK(anydev_queue_sync(queues[1]));
  anydev_event_destroy(event);
}

// Its parent gets no SIGCHLD until its tracer has seen it end, as if it were slow to take apart.
TEST(a_death_is_reported_before_the_worker_has_gone) {
  struct scene scene = set_scene("");
  pid_t worker = find_worker();
  ASSERT_OK(launch_one(scene.queue, scene.program, "spin", scene.zeros));
  ck_assert(ptrace(PTRACE_SEIZE, worker, NULL, NULL) == 0);
  kill(worker, SIGKILL);
  ASSERT_ERROR(anydev_queue_sync(scene.queue), DEVICE_LOST, "SIGKILL");
  ck_assert_int_eq(waitpid(worker, NULL, 0), worker);
  assert_recovers(&scene, "SIGKILL", "during kernel \"spin\"");
}

TEST(killing_the_supervisor_takes_the_worker_too) {
  struct scene scene = set_scene("");
  pid_t worker = find_worker();
  kill(child_of(getpid()), SIGKILL);
  wait_until_gone(worker);
  assert_recovers(&scene, "its supervisor", "");
}

static void on_signal(int number) {
  (void)number;
}

TEST(the_application_loads_no_driver_and_keeps_its_handlers) {
  signal(SIGFPE, on_signal);
  assert_works(isolated_device(""));
  ck_assert(signal(SIGFPE, SIG_DFL) == on_signal);
  ck_assert_uint_eq(count_mappings("aborting") + count_mappings("pocl") + count_mappings("LLVM"),
                    0);
}

TEST(an_include_is_found_from_the_working_directory_of_the_moment) {
  anydev_device *device = isolated_device("");
  assert_works(device);
  write_text("later/found.h", "kernel void found() {}\n");
  ck_assert(chdir(scratch_path("later")) == 0);
  anydev_program *program;
  ASSERT_OK(anydev_program_create(device, ANYDEV_FORMAT_OPENCL_C, "#include \"found.h\"\n", 0,
                                  "-I.", &program));
  ASSERT_OK(anydev_program_destroy(program));
}

// ---- Many, under threads

enum { THREADS = 3, STEPS = 8 };

static struct {
  anydev_device *device;
  atomic_bool is_over;
  atomic_long right_answers, wrong_answers, other_failures;
  char first_failure[256];
} storm;

struct job {
  anydev_queue *queue;
  anydev_program *program;
  anydev_graph *graph;
  anydev_event *event;
  void *words, *shared;
  uint32_t seen;
};

static int look_at_shared(void *context) {
  struct job *job = context;
  job->seen = ((uint32_t *)job->shared)[COUNT - 1];
  return 0;
}

static anydev_status run_job(struct job *job, uint32_t first, uint32_t results[COUNT]) {
  TRY(anydev_queue_create(storm.device, 0, &job->queue));
  TRY(anydev_program_create(storm.device, ANYDEV_FORMAT_OPENCL_C, kernels_source, 0, NULL,
                            &job->program));
  TRY(anydev_alloc(storm.device, ANYDEV_MEMORY_DEVICE, BYTES, &job->words));
  TRY(anydev_alloc(storm.device, ANYDEV_MEMORY_SHARED, BYTES, &job->shared));
  TRY(anydev_fill(job->queue, job->words, &first, sizeof first, BYTES));
  TRY(anydev_graph_begin(job->queue));
  TRY(launch_add(job->queue, job->program, job->words, 1));
  TRY(anydev_graph_end(job->queue, &job->graph));
  for (int i = 1; i < STEPS; i++) {
    TRY(anydev_graph_launch(job->queue, job->graph));
  }
  TRY(anydev_copy(job->queue, job->shared, job->words, BYTES));
  TRY(launch_add(job->queue, job->program, job->shared, 1));
  TRY(anydev_queue_call(job->queue, look_at_shared, job));
  TRY(anydev_event_record(job->queue, &job->event));
  TRY(anydev_event_wait(job->event, ANYDEV_FOREVER));
  return anydev_copy(job->queue, results, job->words, BYTES);
}

static void *run_jobs(void *unused) {
  (void)unused;
  for (uint32_t first = 0; !storm.is_over; first += 100) {
    struct job job = {0};
    uint32_t results[COUNT];
    anydev_status status = run_job(&job, first, results);
    if (status == ANYDEV_OK) {
      bool is_right = job.seen == first + STEPS && results[COUNT - 1] == first + STEPS - 1;
      ++*(is_right ? &storm.right_answers : &storm.wrong_answers);
    } else if (status == ANYDEV_ERROR_DEVICE_LOST) {
      usleep(200);
    } else if (storm.other_failures++ == 0) {
      snprintf(storm.first_failure, sizeof storm.first_failure, "%s", anydev_last_error());
    }
    anydev_queue_destroy(job.queue);
    anydev_event_destroy(job.event);
    anydev_graph_destroy(job.graph);
    anydev_program_destroy(job.program);
    anydev_free(job.words);
    anydev_free(job.shared);
  }
  return NULL;
}

static void settle(void) {
  ASSERT_OK(anydev_device_reset(storm.device));
  assert_works(storm.device);
  ASSERT_OK(anydev_pool_trim(storm.device));
}

static void weather_storm(long rounds, void (*strike)(uint64_t *seed)) {
  storm.device = isolated_device("");
  settle();
  size_t file_count = count_open_files();
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++) {
    pthread_create(&threads[i], NULL, run_jobs, NULL);
  }
  uint64_t seed = 1;
  for (long round = 0; round < rounds; round++) {
    for (long before = storm.right_answers; round % 4 == 0 && storm.right_answers == before;) {
      usleep(200);
    }
    strike(&seed);
    if (round % 2) usleep((useconds_t)random_below(&seed, 1000));
    ASSERT_OK(anydev_device_reset(storm.device));
  }
  storm.is_over = true;
  for (int i = 0; i < THREADS; i++) {
    pthread_join(threads[i], NULL);
  }
  settle();
  ck_assert_uint_eq(count_open_files(), file_count);
  ck_assert_uint_eq(count_mappings("anydev-channels"), 1);
  ck_assert_uint_le(count_mappings("anydev-memory"), 1); // the default queue's, for staging
  ck_assert_uint_eq(stats_of(storm.device).reserved_bytes, 0);
}

static long count_rounds(void) {
  const char *rounds = getenv("ROUNDS");
  return rounds ? strtol(rounds, NULL, 10) : 1;
}

static void kill_worker(uint64_t *seed) {
  pid_t worker = find_worker();
  usleep((useconds_t)random_below(seed, 2000));
  kill(worker, SIGKILL);
}

TEST(killing_the_worker_at_any_moment_gives_no_hang_wrong_result_or_leak) {
  weather_storm(count_rounds(), kill_worker);
  ck_assert_int_eq(storm.wrong_answers, 0);
  ck_assert_msg(storm.other_failures == 0, "%s", storm.first_failure);
}

static void *reset_soon(void *device) {
  usleep(2000);
  ASSERT_OK(anydev_device_reset(device));
  return NULL;
}

TEST(a_kernel_writes_no_more_once_its_loss_is_known) {
  anydev_device *device = isolated_device("");
  volatile uint32_t *words = allocate(device, ANYDEV_MEMORY_SHARED, BYTES);
  words[0] = 0;
  for (long round = 0; round <= count_rounds() / 8; round++) {
    anydev_queue *queue = create_queue(device);
    anydev_program *program = build_kernels(device);
    ASSERT_OK(launch_one(queue, program, "spin", (void *)words));
    pthread_t thread;
    pthread_create(&thread, NULL, reset_soon, device);
    ASSERT_ERROR(anydev_queue_sync(queue), DEVICE_LOST, "anydev_device_reset");
    uint32_t last = words[1];
    pthread_join(thread, NULL);
    ck_assert_uint_eq(words[1], last);
    anydev_queue_destroy(queue);
    ASSERT_OK(anydev_program_destroy(program));
  }
}

// A worker could write the same bytes. It is stopped, so that they reach only the application, and
// they go to every page that is in use. Small numbers get further than random ones.
__attribute__((no_sanitize("thread"))) static void scribble_on(char *start, size_t size,
                                                               uint64_t *seed) {
  size_t page = (size_t)sysconf(_SC_PAGESIZE);
  unsigned char *is_used = calloc(size / page + 1, 1);
  mincore(start, size, is_used);
  for (size_t at = 0; at < size; at += page) {
    volatile uint64_t *words = (uint64_t *)(void *)(start + at);
    for (size_t i = 0; is_used[at / page] & 1 && i < page / sizeof *words; i++) {
      uint64_t choice = random_below(seed, 8);
      if (choice == 0) words[i] = random_below(seed, SIZE_MAX);
      if (choice == 1) words[i] = random_below(seed, 64);
      if (choice == 2) words[i] += random_below(seed, 256);
    }
  }
  free(is_used);
}

// The worker's own view of the channels is the one that is current.
static void overwrite_channels(uint64_t *seed) {
  pid_t worker = find_worker();
  usleep((useconds_t)random_below(seed, 2000));
  kill(worker, SIGSTOP);
  char line[PATH_MAX] = "";
  FILE *maps = fopen(format("/proc/%d/maps", worker), "re");
  while (fgets(line, sizeof line, maps) && !strstr(line, "anydev-channels")) {
  }
  fclose(maps);
  const char *file =
      format("%.*s", (int)(strstr(line, "  ") - strstr(line, " rw")), strstr(line, " rw"));
  maps = fopen("/proc/self/maps", "re");
  while (fgets(line, sizeof line, maps) && !strstr(line, file)) {
  }
  fclose(maps);
  void *start;
  void *end;
  ck_assert(sscanf(line, "%p-%p", &start, &end) == 2);
  scribble_on(start, (size_t)((char *)end - (char *)start), seed);
  kill(worker, SIGKILL);
}

TEST(nothing_that_is_written_into_the_channels_crashes_the_application) {
  weather_storm(count_rounds() / 4 + 1, overwrite_channels);
}
