// What the CUDA plugin makes of graphs and pitched copies, on the fake driver.
#include <malloc.h>

#include "on_fake.h"

static const char ptx[] =
    ".version 8.0\n.target sm_75\n.address_size 64\n"
    ".visible .entry put(.param .u64 out, .param .u32 value) { ret; }\n";

static anydev_device *card;
static anydev_queue *queue;
static anydev_kernel *put;
static uint32_t *on_card, *pinned; // each has 16 words
static uint32_t value_seen;

static void note_value(const struct fake_launch *launch) {
  last_launch = *launch;
  memcpy(&value_seen, launch->params[1], sizeof value_seen);
}

static void start(void) {
  setenv("ANYDEV_COMPILER", "none", 1);
  use_fake_driver("compiler = none");
  driver->on_launch = note_value;
  card = device_named("cuda:0");
  queue = create_queue(card);
  put = kernel_of(build(card, ANYDEV_FORMAT_NATIVE, ptx, sizeof ptx - 1, NULL), "put");
  on_card = allocate(card, ANYDEV_MEMORY_DEVICE, 64);
  pinned = memset(allocate(card, ANYDEV_MEMORY_HOST, 64), 0, 64);
}

// Each kind of node, such that the value ends in the first `words` of `pinned`.
static void record_all_kinds(uint32_t value, size_t words) {
  ASSERT_OK(anydev_graph_begin(queue));
  ASSERT_OK(anydev_launch(queue, put, RANGE(words, 1),
                          ARGS(ANYDEV_PTR(on_card), UINT(value), ANYDEV_LOCAL(words))));
  ASSERT_OK(anydev_fill(queue, on_card, &value, sizeof value, 4 * words));
  ASSERT_OK(anydev_copy(queue, pinned, on_card, 4 * words));
}

static anydev_graph *end_recording(void) {
  static anydev_graph *graph; // it stays reachable
  ASSERT_OK(anydev_graph_end(queue, &graph));
  return graph;
}

static void replay(anydev_queue *on, anydev_graph *graph) {
  ASSERT_OK(anydev_graph_launch(on, graph));
  ASSERT_OK(anydev_queue_sync(on));
}

static void expect_nothing_left(anydev_graph *graph) {
  ASSERT_OK(anydev_graph_destroy(graph));
  ASSERT_OK(anydev_device_sync(card));
  ASSERT_OK(anydev_pool_trim(card));
  ck_assert(driver->live_graphs == 0 && current_context() == NULL);
}

// ---- Graphs

TEST(launches_copies_and_fills_become_one_graph_of_the_driver) {
  record_all_kinds(7, 2);
  anydev_graph *graph = end_recording();
  replay(queue, graph);
  replay(anydev_default_queue(card), graph);
  ck_assert(driver->graphs_instantiated == 1 && driver->graphs_launched == 2);
  ck_assert(value_seen == 7 && pinned[1] == 7 && pinned[2] == 0);
  expect_nothing_left(graph);
}

TEST(new_arguments_and_sizes_are_patched_in_place) {
  record_all_kinds(7, 2);
  anydev_graph *graph = end_recording();
  replay(queue, graph);
  record_all_kinds(8, 5);
  ASSERT_OK(anydev_graph_update(queue, graph));
  replay(queue, graph);
  ck_assert(driver->graphs_instantiated == 1 && driver->nodes_patched == 3);
  ck_assert(value_seen == 8 && last_launch.grid[0] == 5 && last_launch.shared_bytes == 5);
  ck_assert(pinned[4] == 8 && pinned[5] == 0);
}

enum { LONG_COUNT = 80 };

static uint32_t sum_seen;
static int graphs_launched_by_then;

static void add_value(const struct fake_launch *launch) {
  note_value(launch);
  sum_seen += value_seen;
  graphs_launched_by_then = driver->graphs_launched;
}

static void record_long_chain(uint32_t at_each_end) {
  ASSERT_OK(anydev_graph_begin(queue));
  for (int i = 0; i < LONG_COUNT; i++) {
    uint32_t value = i == 0 || i == LONG_COUNT - 1 ? at_each_end : 0;
    ASSERT_OK(anydev_launch(queue, put, RANGE(1, 0), ARGS(ANYDEV_PTR(on_card), UINT(value))));
  }
}

TEST(the_end_of_a_long_graph_is_patched_once_its_start_is_running) {
  record_long_chain(1);
  anydev_graph *graph = end_recording();
  driver->on_launch = add_value;
  for (uint32_t value = 2; value <= 3; value++) {
    record_long_chain(value);
    ASSERT_OK(anydev_graph_update(queue, graph));
  }
  replay(queue, graph);
  replay(queue, graph);
  ck_assert(sum_seen == 6 && driver->nodes_patched == 2 && graphs_launched_by_then == 1);
  ck_assert(driver->graphs_instantiated == 2 && driver->graphs_launched == 4);
  expect_nothing_left(graph);
}

TEST(a_patch_that_fails_late_loses_no_update) {
  record_all_kinds(7, 2);
  anydev_graph *graph = end_recording();
  record_all_kinds(8, 2);
  ASSERT_OK(anydev_graph_update(queue, graph));
  driver->failing_call = "cuGraphExecKernelNodeSetParams";
  driver->failure = CUDA_ERROR_OUT_OF_MEMORY;
  for (int replays = 0; replays < 2; replays++) {
    value_seen = pinned[1] = 0;
    replay(queue, graph);
    ck_assert(value_seen == 8 && pinned[1] == 8 && driver->graphs_launched == replays);
  }
}

static void record_copy_from(uint32_t *source, uint32_t value) {
  ASSERT_OK(anydev_graph_begin(queue));
  ASSERT_OK(anydev_fill(queue, source, &value, 4, 4));
  ASSERT_OK(anydev_copy(queue, on_card, source, 4));
  ASSERT_OK(anydev_copy(queue, pinned, on_card, 4));
}

TEST(an_update_that_the_driver_refuses_still_takes_effect) {
  record_copy_from(on_card + 1, 3);
  anydev_graph *graph = end_recording();
  ASSERT_OK(anydev_graph_launch(queue, graph));
  record_copy_from(pinned + 1, 4);
  ASSERT_OK(anydev_graph_update(queue, graph));
  replay(queue, graph);
  ck_assert(pinned[0] == 4 && driver->graphs_instantiated == 2);
  expect_nothing_left(graph);
}

static void record_rows(size_t to_pitch) {
  ASSERT_OK(anydev_graph_begin(queue));
  ASSERT_OK(anydev_fill(queue, on_card, &(uint32_t){3}, 4, 64));
  ASSERT_OK(anydev_copy_2d(queue, pinned, to_pitch, on_card, 8, 4, 2));
}

TEST(a_change_to_a_copy_of_rows_builds_no_new_graph) {
  record_rows(8);
  anydev_graph *graph = end_recording();
  record_rows(20);
  ASSERT_OK(anydev_graph_update(queue, graph));
  replay(queue, graph);
  ck_assert(pinned[2] == 0 && pinned[5] == 3 && driver->graphs_instantiated == 1);
}

TEST(what_is_not_one_node_runs_between_graphs) {
  ASSERT_OK(anydev_graph_begin(queue));
  ASSERT_OK(anydev_fill(queue, on_card, (uint32_t[]){1, 1}, 8, 64));
  ASSERT_OK(anydev_fill(queue, on_card + 2, (uint32_t[]){2, 3}, 8, 16));
  ASSERT_OK(anydev_copy(queue, pinned, on_card, 32));
  anydev_graph *graph = end_recording();
  replay(queue, graph);
  ck_assert_mem_eq(pinned, ((uint32_t[]){1, 1, 2, 3, 2, 3, 1, 1}), 32);
  ck_assert_int_eq(driver->graphs_launched, 2);
}

static size_t heap_bytes(void) {
  struct mallinfo2 heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

TEST(a_graph_of_many_parts_takes_memory_in_proportion) {
  enum { PARTS = 1000, MOST_BYTES_EACH = 16 << 10 };
  ASSERT_OK(anydev_graph_begin(queue));
  for (int i = 0; i < PARTS; i++) {
    ASSERT_OK(anydev_fill(queue, on_card, &i, 4, 64));
    ASSERT_OK(anydev_copy_2d(queue, pinned, 8, on_card, 8, 4, 2));
  }
  size_t before = heap_bytes();
  anydev_graph *graph = end_recording();
  ck_assert_uint_lt(heap_bytes(), before + (size_t)PARTS * MOST_BYTES_EACH);
  replay(queue, graph);
  ck_assert(driver->graphs_launched == PARTS && pinned[2] == PARTS - 1);
  expect_nothing_left(graph);
}

TEST(a_wrong_launch_in_a_graph_is_named) {
  ASSERT_OK(anydev_graph_begin(queue));
  ASSERT_OK(anydev_launch(queue, put, RANGE(1, 0), ARGS(ANYDEV_PTR(on_card))));
  ASSERT_ERROR(anydev_graph_launch(queue, end_recording()), INVALID_ARGUMENT,
               "kernel \"put\" takes 2 arguments, not 1");
}

static const char *const building_calls[] = {"cuGraphCreate", "cuGraphAddKernelNode",
                                             "cuGraphAddMemsetNode", "cuGraphAddMemcpyNode",
                                             "cuGraphInstantiateWithFlags"};

TABLE_TEST(a_graph_that_the_driver_cannot_build_runs_all_the_same, building_calls) {
  record_all_kinds(7, 2);
  driver->failing_call = building_calls[_i];
  driver->failure = CUDA_ERROR_OUT_OF_MEMORY;
  anydev_graph *graph = end_recording();
  replay(queue, graph);
  ck_assert(!driver->failing_call && value_seen == 7 && pinned[1] == 7);
  expect_nothing_left(graph);
}

TEST(a_graph_lives_and_dies_beside_the_applications_capture) {
  driver->captured_stream = "of the application";
  record_all_kinds(7, 2);
  anydev_graph *graph = end_recording();
  ASSERT_OK(anydev_graph_launch(queue, graph));
  record_all_kinds(8, 2);
  ASSERT_OK(anydev_graph_update(queue, graph));
  replay(queue, graph);
  ck_assert_uint_eq(pinned[1], 8);
  expect_nothing_left(graph);
  unsigned mode = CU_STREAM_CAPTURE_MODE_RELAXED;
  ASSERT_CUDA(raw.cuThreadExchangeStreamCaptureMode(&mode));
  ck_assert_uint_eq(mode, CU_STREAM_CAPTURE_MODE_GLOBAL);
}

TEST(a_replay_joins_the_applications_capture_command_by_command) {
  cu_stream stream;
  anydev_queue *imported;
  ASSERT_CUDA(raw.cuCtxPushCurrent_v2(native_of(card).context));
  ASSERT_CUDA(raw.cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  ASSERT_OK(anydev_queue_import(card, stream, 0, &imported));
  record_all_kinds(7, 2);
  anydev_graph *graph = end_recording();
  value_seen = 0;
  driver->captured_stream = stream;
  ASSERT_OK(anydev_graph_launch(imported, graph));
  driver->captured_stream = NULL;
  ASSERT_OK(anydev_queue_sync(imported));
  ck_assert(driver->graphs_launched == 0 && value_seen == 7 && pinned[1] == 7);
  replay(imported, graph);
  ck_assert_int_eq(driver->graphs_launched, 1);
  ASSERT_OK(anydev_queue_destroy(imported));
}

static int add_one(void *word) {
  ++*(uint32_t *)word;
  return 0;
}

TEST(a_replayed_copy_from_another_backends_memory_takes_what_a_call_wrote) {
  uint32_t *word = allocate(device_named("cpu:0"), ANYDEV_MEMORY_HOST, 4);
  *word = 0;
  ASSERT_OK(anydev_graph_begin(queue));
  ASSERT_OK(anydev_queue_call(queue, add_one, word));
  ASSERT_OK(anydev_copy(queue, on_card, word, 4));
  ASSERT_OK(anydev_copy(queue, pinned, on_card, 4));
  anydev_graph *graph = end_recording();
  for (uint32_t count = 1; count <= 2; count++) {
    replay(queue, graph);
    ck_assert_uint_eq(*pinned, count);
  }
}

// ---- Pitched copies

LOOP_TEST(rows_are_one_call_up_to_the_drivers_largest_pitch, 2) {
  size_t pitch = FAKE_MAX_PITCH + 4 * (size_t)_i;
  char *far_apart = allocate(card, ANYDEV_MEMORY_DEVICE, pitch + 4);
  ASSERT_OK(anydev_fill(queue, far_apart, &(uint32_t){1}, 4, 4));
  ASSERT_OK(anydev_fill(queue, far_apart + pitch, &(uint32_t){2}, 4, 4));
  ASSERT_OK(anydev_copy_2d(queue, pinned, 8, far_apart, pitch, 4, 2));
  ASSERT_OK(anydev_queue_sync(queue));
  ck_assert_mem_eq(pinned, ((uint32_t[]){1, 0, 2, 0}), 16);
  ck_assert_int_eq(driver->pitched_copies, !_i);
}

LOOP_TEST(rows_from_pinned_to_pinned_memory_do_not_wait_for_the_stream, 2) {
  if (_i) ASSERT_OK(anydev_graph_begin(queue));
  ASSERT_OK(anydev_fill(queue, pinned, &(uint32_t){5}, 4, 16));
  ASSERT_OK(anydev_copy_2d(queue, pinned + 4, 12, pinned, 8, 4, 2));
  if (_i) ASSERT_OK(anydev_graph_launch(queue, end_recording()));
  ck_assert_uint_eq(pinned[0], 0);
  ASSERT_OK(anydev_queue_sync(queue));
  ck_assert(memcmp(pinned + 4, (uint32_t[]){5, 0, 0, 5, 0}, 20) == 0);
}

void add_tests(TCase *tests) {
  tcase_add_checked_fixture(tests, start, NULL);
}
