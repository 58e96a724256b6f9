// Graphs, rows, offsets and sizes: what the driver is asked to do for each.

#include "conformance/spirv_iota.h"
#include "level_zero/on_test_driver/rig.h"

enum { PRIME = 8209 };

static void record_fill_and_copy(anydev_queue *recorder, uint32_t *words, size_t to,
                                 uint32_t value) {
  ASSERT_OK(anydev_graph_begin(recorder));
  ASSERT_OK(anydev_fill(recorder, words, &value, sizeof value, sizeof value));
  ASSERT_OK(anydev_copy(recorder, words + to, words, sizeof value));
}

TEST(a_graph_has_a_list_for_each_replay_under_way_up_to_eight) {
  start(15, "");
  anydev_queue *recorder = create_queue(device);
  uint32_t *words = allocate(device, ANYDEV_MEMORY_DEVICE, 256);
  anydev_graph *graph;
  record_fill_and_copy(recorder, words, 1, 100);
  ASSERT_OK(anydev_graph_end(recorder, &graph));
  for (int i = 0; i < 5; i++) {
    ASSERT_OK(anydev_graph_launch(queue, graph));
    ck_assert_uint_eq(word_at(queue, words + 1), 100);
  }
  // The old loader lacks the call.
  long has_lists = has_new_loader();
  ck_assert(driver->lists_closed == has_lists && driver->lists_run == 5 * has_lists);
  driver->is_held = true;
  for (uint32_t i = 1; i <= 12; i++) {
    record_fill_and_copy(recorder, words, i, i);
    ASSERT_OK(anydev_graph_update(recorder, graph));
    ASSERT_OK(anydev_graph_launch(queue, graph));
  }
  for (uint32_t i = 1; i <= 12; i++) {
    ck_assert_uint_eq(word_at(queue, words + i), i);
  }
  ck_assert(driver->lists_closed == 9 * has_lists && driver->lists_run == 13 * has_lists);
  ck_assert_int_eq(driver->violations, 0);
}

static void record_fill_and_launch(anydev_queue *recorder, anydev_program *program, uint32_t *words,
                                   size_t items) {
  ASSERT_OK(anydev_graph_begin(recorder));
  ASSERT_OK(anydev_fill(recorder, words + 1, &(uint32_t){7}, 4, 4));
  ASSERT_OK(launch_iota(recorder, program, anydev_range_1d(items), words));
}

TEST(a_replay_submits_the_commands_before_a_launch_that_an_update_made_wrong) {
  start(15, "");
  anydev_program *program = load(device, ANYDEV_FORMAT_SPIRV, spirv_iota, sizeof spirv_iota);
  anydev_queue *recorder = create_queue(device);
  uint32_t *words = allocate(device, ANYDEV_MEMORY_DEVICE, 8);
  ASSERT_OK(anydev_fill(queue, words, "", 1, 8));
  anydev_graph *graph;
  record_fill_and_launch(recorder, program, words, 1);
  ASSERT_OK(anydev_graph_end(recorder, &graph));
  record_fill_and_launch(recorder, program, words, (size_t)1 << 32);
  ASSERT_OK(anydev_graph_update(recorder, graph));
  ASSERT_ERROR(anydev_graph_launch(queue, graph), TOO_LARGE, "work-items");
  ck_assert_uint_eq(word_at(queue, words + 1), 7);
  record_fill_and_launch(recorder, program, words, 1);
  ASSERT_OK(anydev_graph_update(recorder, graph));
  ASSERT_OK(anydev_graph_launch(queue, graph));
  ck_assert_uint_eq(word_at(queue, words), 5);
  ASSERT_OK(anydev_graph_destroy(graph));
  ck_assert_int_eq(driver->violations, 0);
}

TEST(rows_are_one_region) {
  start(3, "");
  char *memory = allocate(device, ANYDEV_MEMORY_DEVICE, 4096);
  ASSERT_OK(anydev_copy_2d(queue, memory, 64, memory + 32, 64, 16, 64));
  ck_assert(driver->region_copies == 1 && driver->violations == 0);
}

static const int without_and_with_offsets[] = {3, 15};

TABLE_TEST(a_prime_launch_is_split_if_the_driver_has_offsets, without_and_with_offsets) {
  start(without_and_with_offsets[_i], "");
  anydev_program *program = load(device, ANYDEV_FORMAT_SPIRV, spirv_iota, sizeof spirv_iota);
  uint32_t *words = allocate(device, ANYDEV_MEMORY_DEVICE, (PRIME + 1) * sizeof *words);
  ASSERT_OK(anydev_fill(queue, words, "", 1, (PRIME + 1) * sizeof *words));
  ASSERT_OK(launch_iota(queue, program, anydev_range_1d(PRIME), words));
  ck_assert(word_at(queue, words + PRIME - 1) == PRIME + 4 && word_at(queue, words + PRIME) == 0);
  ck_assert_int_eq(driver->launches, 1 + _i);
  // The offset of the second piece does not stay with the kernel.
  ASSERT_OK(launch_iota(queue, program, anydev_range_1d(1), words + PRIME));
  ck_assert_uint_eq(word_at(queue, words + PRIME), 5);
}

TEST(an_offset_names_the_extension_that_it_needs) {
  start(3, "");
  anydev_kernel *kernel;
  ASSERT_OK(anydev_kernel_get(load(device, ANYDEV_FORMAT_SPIRV, spirv_iota, sizeof spirv_iota),
                              "iota", &kernel));
  anydev_range range = anydev_range_1d(1);
  uint32_t first = 0;
  ASSERT_ERROR(anydev_launch_offset(queue, kernel, &range, (size_t[]){1},
                                    (anydev_arg[]){ANYDEV_PTR(NULL), ANYDEV_VALUE(first)}, 2),
               UNSUPPORTED, "ZE_experimental_global_offset");
}

static const struct {
  const char *value;
  long launches;
} sights[] = {{"sqrt((float)*x)", 2}, {"get_global_size(0)", 1}};

TABLE_TEST(only_source_that_sees_no_more_than_its_global_ids_is_split, sights) {
  start(15, "");
  const char *source =
      format("kernel void k(global uint *x) { if (!get_global_id(0)) *x = %s; }", sights[_i].value);
  result_of(build_kernel(source, NULL, "k"), anydev_range_1d(PRIME));
  ck_assert_int_eq(driver->launches, sights[_i].launches);
}
