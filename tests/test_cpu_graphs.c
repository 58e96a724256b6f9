// The CPU plugin's graphs, and its offsets.
#include <locale.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <unistd.h>

#include "support/harness.h"

static anydev_device *device;
static anydev_queue *recorder;
static anydev_program *program;
static anydev_graph *graph;

static void use_threads(int count) {
  use_config(format("[plugin cpu]\nthreads = %d\n", count));
  device = anydev_default_device();
  recorder = create_queue(device);
}

static void launch(anydev_queue *queue, anydev_kernel *kernel, size_t items, long value) {
  anydev_range range = anydev_range_1d(items);
  ASSERT_OK(anydev_launch(queue, kernel, &range, (anydev_arg[]){ANYDEV_VALUE(value)}, 1));
}

static void record_launches(anydev_kernel *kernel, int count, size_t items, long value) {
  ASSERT_OK(anydev_graph_begin(recorder));
  for (int i = 0; i < count; i++) {
    launch(recorder, kernel, items, i % 2 ? 1 : value);
  }
}

static void make_graph(anydev_kernel *kernel, int count, size_t items, long value) {
  record_launches(kernel, count, items, value);
  ASSERT_OK(anydev_graph_end(recorder, &graph));
}

static int add(const anydev_host_share *share) {
  long items = (long)(share->end[0] - share->begin[0]);
  *(atomic_long *)share->user_data += items * *(const long *)share->args[0];
  return 0;
}

static int wait_for_post(void *gate) {
  return sem_wait(gate);
}

TEST(replays_that_wait_on_several_queues_keep_the_values_that_they_had) {
  enum { QUEUES = 3, ROUNDS = 300 };
  use_threads(3);
  atomic_long sum = 0;
  anydev_kernel *kernel = host_kernel(device, add, &sum);
  make_graph(kernel, 4, 10, 0);
  sem_t gate;
  sem_init(&gate, 0, 0);
  anydev_queue *queues[QUEUES];
  for (int i = 0; i < QUEUES; i++) {
    queues[i] = create_queue(device);
    ASSERT_OK(anydev_queue_call(queues[i], wait_for_post, &gate));
  }
  long expected = 0;
  for (long round = 1; round <= ROUNDS; round++) {
    record_launches(kernel, 4, 10, round * round);
    ASSERT_OK(anydev_graph_update(recorder, graph));
    ASSERT_OK(anydev_graph_launch(queues[round % QUEUES], graph));
    expected += 20 * round * round + 20;
    if (round % 50 == 0 && round <= 50L * QUEUES) sem_post(&gate);
  }
  ASSERT_OK(anydev_graph_destroy(graph));
  ASSERT_OK(anydev_device_sync(device));
  ck_assert_int_eq(sum, expected);
}

static atomic_int calls, whole_calls;
static atomic_bool is_slow;

static int count_calls(const anydev_host_share *share) {
  if (is_slow) usleep(1000);
  calls++;
  whole_calls += share->end[0] - share->begin[0] == share->range.global[0];
  return 0;
}

static void replay(void) {
  ASSERT_OK(anydev_graph_launch(recorder, graph));
  ASSERT_OK(anydev_queue_sync(recorder));
}

TEST(a_brief_launch_stays_on_one_thread_until_it_takes_long) {
  use_threads(2);
  make_graph(host_kernel(device, count_calls, NULL), 1, 2, 0);
  while (!whole_calls) {
    replay();
  }
  is_slow = true;
  replay();
  calls = whole_calls = 0;
  replay();
  replay();
  ck_assert(calls == 4 && whole_calls == 0);
}

static int fail_with_value(const anydev_host_share *share) {
  calls++;
  return (int)*(const long *)share->args[0];
}

TEST(a_replay_reports_its_first_failure_and_runs_to_its_end) {
  use_threads(2);
  make_graph(host_kernel(device, fail_with_value, NULL), 4, 1, 7);
  ASSERT_OK(anydev_graph_launch(recorder, graph));
  ASSERT_ERROR(anydev_queue_sync(recorder), BACKEND, "returned 7");
  ck_assert_int_eq(calls, 4);
  ASSERT_OK(anydev_queue_sync(recorder));
}

static int require_global_locale(const anydev_host_share *share) {
  (void)share;
  return uselocale((locale_t)0) != LC_GLOBAL_LOCALE;
}

// ---- Saved modules

static anydev_kernel *load_old_kernel(void) {
  size_t size;
  const char *bytes = read_file(SOURCE_FOLDER "/tests/frozen/format-1.bundle", &size);
  anydev_kernel *kernel;
  ASSERT_OK(anydev_program_create(device, ANYDEV_FORMAT_BUNDLE, bytes, size, NULL, &program));
  ASSERT_OK(anydev_kernel_get(program, "triple", &kernel));
  return kernel;
}

TEST(a_compiled_kernels_locale_ends_with_it) {
  use_threads(1);
  anydev_kernel *triple = load_old_kernel();
  int *word = allocate(device, ANYDEV_MEMORY_SHARED, sizeof *word);
  anydev_range range = anydev_range_1d(1);
  *word = 1;
  ASSERT_OK(anydev_graph_begin(recorder));
  ASSERT_OK(anydev_launch(recorder, triple, &range, (anydev_arg[]){ANYDEV_PTR(word)}, 1));
  launch(recorder, host_kernel(device, require_global_locale, NULL), 1, 0);
  ASSERT_OK(anydev_launch(recorder, triple, &range, (anydev_arg[]){ANYDEV_PTR(word)}, 1));
  ASSERT_OK(anydev_graph_end(recorder, &graph));
  replay();
  ck_assert(*word == 9 && require_global_locale(NULL) == 0);
}

TEST(a_module_from_before_offsets_refuses_one) {
  use_threads(1);
  anydev_range range = anydev_range_1d(1);
  anydev_arg args[] = {ANYDEV_PTR(allocate(device, ANYDEV_MEMORY_SHARED, 8))};
  ASSERT_ERROR(anydev_launch_offset(recorder, load_old_kernel(), &range, (size_t[]){1}, args, 1),
               UNSUPPORTED, "build it again");
}

// ---- Offsets

static int mark_ids(const anydev_host_share *share) {
  for (size_t y = share->begin[1]; y < share->end[1]; y++) {
    for (size_t x = share->begin[0]; x < share->end[0]; x++) {
      ((char(*)[64])share->user_data)[y][x]++;
    }
  }
  bool is_whole_groups = (share->begin[0] - 5) % 4 == 0 && (share->end[0] - 5) % 4 == 0;
  return !is_whole_groups || share->offset[0] != 5 || share->offset[1] != 2 ||
         share->offset[2] != 0;
}

TEST(a_functions_share_includes_the_offset) {
  static char marks[8][64];
  use_threads(3);
  anydev_range range = {2, {40, 3}, {4, 1}};
  ASSERT_OK(anydev_launch_offset(recorder, host_kernel(device, mark_ids, marks), &range,
                                 (size_t[]){5, 2}, NULL, 0));
  ASSERT_OK(anydev_queue_sync(recorder));
  for (int i = 0; i < 8 * 64; i++) {
    ck_assert_int_eq(marks[i / 64][i % 64],
                     i / 64 >= 2 && i / 64 < 5 && i % 64 >= 5 && i % 64 < 45);
  }
}

LOOP_TEST(linear_ids_start_at_zero_whatever_the_offset_and_the_groups, 3) {
  enum { COUNT = 38 * 3 * 2 };
  static const char source[] =
      "kernel void k(global size_t *out) {\n"
      "  out[get_global_linear_id()] = get_global_id(0) * (get_local_size(0) <= 38 ? 1 : "
      "get_group_id(0));\n"
      "}";
  static const size_t groups[][3] = {{0, 0, 0}, {1, 1, 1}, {19, 3, 1}};
  use_threads(2);
  anydev_kernel *kernel;
  ASSERT_OK(
      anydev_program_create(device, ANYDEV_FORMAT_OPENCL_C, source, 0, "-cl-std=CL3.0", &program));
  ASSERT_OK(anydev_kernel_get(program, "k", &kernel));
  size_t *out = allocate(device, ANYDEV_MEMORY_SHARED, COUNT * sizeof *out);
  anydev_range range = {3, {38, 3, 2}, {groups[_i][0], groups[_i][1], groups[_i][2]}};
  // The ids along x pass from 31 bits to 32.
  size_t offset[] = {INT32_MAX - 20, 1000, (size_t)1 << 40};
  ASSERT_OK(
      anydev_launch_offset(recorder, kernel, &range, offset, (anydev_arg[]){ANYDEV_PTR(out)}, 1));
  ASSERT_OK(anydev_queue_sync(recorder));
  for (size_t i = 0; i < COUNT; i++) {
    ck_assert_uint_eq(out[i], offset[0] + i % 38);
  }
}
