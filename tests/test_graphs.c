// What the core asks of a plugin for graphs, calls and 2-D copies, and what it keeps alive. The
// conformance suite has their results.
#include <sys/wait.h>
#include <unistd.h>

#include "support/harness.h"

static anydev_device *device;
static anydev_queue *queue;

static void open_fake(const char *keys) {
  use_config(format(FAKE("fake") "%s", keys));
  device = device_named("fake:0");
  queue = create_queue(device);
}

static int add_to_word(const anydev_host_share *share) {
  *(int *)share->args[0] += *(int *)share->args[1];
  return 0;
}

static void add(anydev_kernel *kernel, int *word, int amount) {
  anydev_arg args[] = {ANYDEV_PTR(word), ANYDEV_VALUE(amount)};
  ASSERT_OK(anydev_launch(queue, kernel, &(anydev_range){1, {1}, {0}}, args, COUNT_OF(args)));
}

static int *new_word(anydev_memory_kind kind) {
  int *word = allocate(device, kind, 64);
  ASSERT_OK(anydev_fill(queue, word, "", 1, 64));
  return word;
}

static int read_word(const int *word) {
  int value;
  ASSERT_OK(anydev_copy(queue, &value, word, sizeof value));
  return value;
}

static anydev_graph *end_graph(void) {
  anydev_graph *graph;
  ASSERT_OK(anydev_graph_end(queue, &graph));
  return graph;
}

static int count_call(void *count) {
  ++*(int *)count;
  return 0;
}

// ---- The plugin's graphs

TEST(an_update_patches_only_the_commands_that_differ) {
  open_fake("");
  anydev_kernel *kernel = host_kernel(device, add_to_word, NULL);
  int *word = new_word(ANYDEV_MEMORY_DEVICE);
  anydev_graph *graph = NULL;
  for (int round = 1; round <= 3; round++) {
    ASSERT_OK(anydev_graph_begin(queue));
    for (int i = 0; i < 1000; i++) {
      add(kernel, word, i % 5 ? 1 : round);
    }
    if (graph) ASSERT_OK(anydev_graph_update(queue, graph));
    if (!graph) graph = end_graph();
    ASSERT_OK(anydev_graph_launch(queue, graph));
  }
  ck_assert_int_eq(read_word(word), 3 * 800 + 6 * 200);
  ck_assert_int_eq(fake()->graph_creations, 1);
  ck_assert_int_eq(fake()->graph_updates, 400);
  ck_assert_int_eq(fake()->graph_launches, 3);
  ASSERT_OK(anydev_graph_destroy(graph));
}

TEST(the_core_submits_what_a_plugins_graph_cannot_hold) {
  open_fake("");
  anydev_kernel *kernel = host_kernel(device, add_to_word, NULL);
  int *word = new_word(ANYDEV_MEMORY_DEVICE);
  int *emulated = new_word(ANYDEV_MEMORY_SHARED);
  int calls = 0;
  ASSERT_OK(anydev_graph_begin(queue));
  add(kernel, word, 1);
  ASSERT_OK(anydev_fill(queue, word, (int[]){10, 0}, 8, 8));
  add(kernel, word, 2);
  ASSERT_OK(anydev_queue_call(queue, count_call, &calls));
  add(kernel, word, 3);
  ASSERT_OK(anydev_copy(queue, emulated, word, sizeof *word));
  add(kernel, emulated, 4);
  anydev_graph *graph = end_graph();
  ASSERT_OK(anydev_graph_launch(queue, graph));
  ASSERT_OK(anydev_queue_sync(queue));
  ck_assert_int_eq(*emulated, 19);
  ck_assert_int_eq(calls, 1);
  ck_assert_int_eq(fake()->graph_launches, 3);
  ASSERT_OK(anydev_graph_destroy(graph));
}

TEST(a_patch_that_the_plugin_refuses_gives_a_new_graph) {
  open_fake("");
  anydev_kernel *kernel = host_kernel(device, add_to_word, NULL);
  int *word = new_word(ANYDEV_MEMORY_DEVICE);
  ASSERT_OK(anydev_graph_begin(queue));
  ASSERT_OK(anydev_fill(queue, word, &(int){5}, 4, 8));
  add(kernel, word, 1);
  anydev_graph *graph = end_graph();
  ASSERT_OK(anydev_graph_launch(queue, graph));
  ASSERT_OK(anydev_graph_begin(queue));
  ASSERT_OK(anydev_fill(queue, word, (int[]){20, 0}, 8, 8));
  add(kernel, word, 2);
  ASSERT_OK(anydev_graph_update(queue, graph));
  ck_assert_int_eq(fake()->live_graphs, 2);
  ck_assert_int_eq(read_word(word), 6);
  ASSERT_OK(anydev_graph_launch(queue, graph));
  ck_assert_int_eq(read_word(word), 22);
  ASSERT_OK(anydev_graph_destroy(graph));
  ASSERT_OK(anydev_queue_sync(queue));
  ck_assert_int_eq(fake()->live_graphs, 0);
}

// ---- Lifetimes

TEST(freed_memory_and_programs_go_with_the_last_graph_that_names_them) {
  open_fake("");
  anydev_host_kernel table = {sizeof table, "add", add_to_word, NULL, 0, NULL};
  anydev_program *program;
  anydev_kernel *kernel;
  ASSERT_OK(anydev_program_create(device, ANYDEV_FORMAT_HOST, &table, sizeof table, "", &program));
  ASSERT_OK(anydev_kernel_get(program, "add", &kernel));
  // More than a recording remembers, and each of them twice.
  int *words[200];
  for (size_t i = 0; i < COUNT_OF(words); i++) {
    words[i] = new_word((anydev_memory_kind)(i % 3));
  }
  anydev_graph *graphs[2];
  for (int graph = 0; graph < 2; graph++) {
    ASSERT_OK(anydev_graph_begin(queue));
    for (size_t i = 0; i < 2 * COUNT_OF(words); i++) {
      add(kernel, words[i % COUNT_OF(words)], 1);
    }
    graphs[graph] = end_graph();
  }
  for (size_t i = 0; i < COUNT_OF(words); i++) {
    ASSERT_OK(i % 2 ? anydev_free(words[i]) : anydev_queue_free(queue, words[i]));
  }
  ASSERT_ERROR(anydev_free(words[0]), INVALID_ARGUMENT, "already freed");
  ASSERT_OK(anydev_program_destroy(program));
  for (int graph = 0; graph < 2; graph++) {
    ck_assert(fake()->live_programs == 1 && fake()->live_bytes > 0);
    ASSERT_OK(anydev_graph_launch(queue, graphs[graph]));
    ASSERT_OK(anydev_graph_destroy(graphs[graph]));
    ASSERT_OK(anydev_queue_sync(queue));
    ASSERT_OK(anydev_pool_trim(device));
  }
  ck_assert(fake()->live_programs == 0 && fake()->live_bytes == 0 && fake()->live_graphs == 0);
}

static void note_release(void *is_released) {
  *(bool *)is_released = true;
}

TEST(a_freed_import_is_released_once_no_graph_names_it) {
  open_fake("memory = pointer\nnative = yes");
  static int storage[4];
  bool is_released = false;
  anydev_foreign_memory foreign = {sizeof foreign, ANYDEV_MEMORY_DEVICE, storage,     NULL,
                                   sizeof storage, note_release,         &is_released};
  void *pointer;
  ASSERT_OK(anydev_memory_import(device, &foreign, &pointer));
  ASSERT_OK(anydev_graph_begin(queue));
  add(host_kernel(device, add_to_word, NULL), pointer, 8);
  anydev_graph *graph = end_graph();
  ASSERT_OK(anydev_free(pointer));
  ASSERT_OK(anydev_graph_launch(queue, graph));
  ASSERT_OK(anydev_queue_sync(queue));
  ck_assert(storage[0] == 8 && !is_released);
  fake()->is_held = true;
  ASSERT_OK(anydev_graph_launch(queue, graph));
  ASSERT_OK(anydev_graph_begin(queue));
  ASSERT_OK(anydev_graph_update(queue, graph));
  ck_assert(!is_released);
  fake()->is_held = false;
  ASSERT_OK(anydev_queue_sync(queue));
  ck_assert(storage[0] == 16 && is_released);
  ASSERT_OK(anydev_graph_destroy(graph));
}

TEST(destroying_a_queue_drops_its_recording) {
  open_fake("");
  int *word = new_word(ANYDEV_MEMORY_DEVICE);
  ASSERT_OK(anydev_graph_begin(queue));
  ASSERT_OK(anydev_fill(queue, word, "", 1, 4));
  ASSERT_OK(anydev_free(word));
  ASSERT_OK(anydev_queue_destroy(queue));
  ASSERT_OK(anydev_pool_trim(device));
  ck_assert_int_eq(fake()->live_bytes, 0);
}

TEST(a_graph_of_a_lost_device_says_so_and_can_be_destroyed) {
  open_fake("");
  int *word = new_word(ANYDEV_MEMORY_DEVICE);
  ASSERT_OK(anydev_graph_begin(queue));
  ASSERT_OK(anydev_fill(queue, word, "", 1, 4));
  anydev_graph *graph = end_graph();
  fake()->next_result = ANYDEV_ERROR_DEVICE_LOST;
  ASSERT_OK(anydev_graph_launch(queue, graph));
  ASSERT_OK(anydev_graph_begin(queue));
  ASSERT_ERROR(anydev_device_sync(device), DEVICE_LOST, "fake:0");
  ASSERT_ERROR(anydev_graph_update(queue, graph), DEVICE_LOST, "fake:0");
  ASSERT_ERROR(anydev_graph_launch(queue, graph), DEVICE_LOST, "fake:0");
  ASSERT_OK(anydev_graph_destroy(graph));
  ASSERT_ERROR(anydev_queue_destroy(queue), DEVICE_LOST, "fake:0");
}

TEST(a_child_replays_the_cpus_graphs_and_no_drivers) {
  open_fake("");
  ASSERT_OK(anydev_graph_begin(queue));
  anydev_graph *drivers = end_graph();
  anydev_queue *drivers_queue = queue;
  queue = create_queue(device = device_named("cpu:0"));
  int *word = new_word(ANYDEV_MEMORY_DEVICE);
  ASSERT_OK(anydev_graph_begin(queue));
  add(host_kernel(device, add_to_word, NULL), word, 3);
  anydev_graph *graph = end_graph();
  ASSERT_OK(anydev_graph_launch(queue, graph));
  ASSERT_OK(anydev_queue_sync(queue));
  if (fork() == 0) {
    _exit(anydev_graph_launch(drivers_queue, drivers) != ANYDEV_ERROR_FORKED ||
          anydev_graph_destroy(drivers) != ANYDEV_OK ||
          anydev_graph_launch(queue, graph) != ANYDEV_OK || anydev_queue_sync(queue) != ANYDEV_OK ||
          *word != 6 || anydev_graph_destroy(graph) != ANYDEV_OK);
  }
  int status;
  ck_assert(wait(&status) > 0 && status == 0);
  ASSERT_OK(anydev_graph_destroy(drivers));
  ASSERT_OK(anydev_graph_destroy(graph));
}

// ---- Without the plugin's help

TEST(a_call_waits_for_the_queue_only_if_the_plugin_cannot_make_it) {
  use_config(FAKE("able") FAKE("unable") "omit = call");
  int calls = 0;
  queue = create_queue(device_named("able:0"));
  ASSERT_OK(anydev_queue_call(queue, count_call, &calls));
  ck_assert_int_eq(calls, 0);
  ASSERT_OK(anydev_queue_sync(queue));
  ASSERT_OK(anydev_queue_call(create_queue(device_named("unable:0")), count_call, &calls));
  ck_assert_int_eq(calls, 2);
}

TEST(a_call_that_waited_leaves_an_earlier_failure_with_the_queue) {
  open_fake("omit = call");
  int calls = 0;
  fake()->next_result = ANYDEV_ERROR_BACKEND;
  new_word(ANYDEV_MEMORY_DEVICE);
  ASSERT_OK(anydev_queue_call(queue, count_call, &calls));
  ASSERT_ERROR(anydev_queue_sync(queue), BACKEND, "as the test asked");
  fake()->next_result = ANYDEV_ERROR_DEVICE_LOST;
  new_word(ANYDEV_MEMORY_DEVICE);
  ASSERT_ERROR(anydev_queue_call(queue, count_call, &calls), DEVICE_LOST, "fake:0");
  ck_assert_int_eq(calls, 1);
}

TEST(an_offset_needs_the_plugins_slot) {
  open_fake("omit = offset");
  anydev_kernel *kernel = host_kernel(device, add_to_word, NULL);
  ASSERT_ERROR(
      anydev_launch_offset(queue, kernel, &(anydev_range){1, {1}, {0}}, &(size_t){1}, NULL, 0),
      UNSUPPORTED, "no global offset");
}

// Staging has room for a quarter of the device's largest allocation.
static const struct {
  size_t row_bytes, rows;
} large_shapes[] = {{1000, 700}, {300000, 3}, {200000, 4}};

TABLE_TEST(rows_larger_than_the_staging_room_cross_between_devices, large_shapes) {
  open_fake("devices = 2\nmemory_mib = 1");
  size_t bytes = large_shapes[_i].row_bytes;
  size_t rows = large_shapes[_i].rows;
  size_t size = (bytes + 3) * rows;
  unsigned char *noise = malloc(size);
  unsigned char *seen = malloc(size);
  for (size_t i = 0; i < size; i++) {
    noise[i] = (unsigned char)(i * 2654435761U >> 13);
  }
  void *from = allocate(device, ANYDEV_MEMORY_DEVICE, size);
  void *to = allocate(device_named("fake:1"), ANYDEV_MEMORY_DEVICE, size);
  ASSERT_OK(anydev_copy(queue, from, noise, size));
  ASSERT_OK(anydev_copy_2d(queue, to, bytes + 1, from, bytes + 3, bytes, rows));
  ASSERT_OK(anydev_copy(queue, seen, to, size));
  for (size_t row = 0; row < rows; row++) {
    ck_assert(memcmp(seen + row * (bytes + 1), noise + row * (bytes + 3), bytes) == 0);
  }
  free(noise);
  free(seen);
}
