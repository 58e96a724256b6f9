// The backend through ggml's API: what its own test of operations does not reach.
#include <ggml-alloc.h>
#include <ggml-backend.h>
#include <math.h>

#include "cuda/on_fake.h"

enum { LENGTH = 100, STEPS = 5, BYTES = LENGTH * sizeof(float), ILLEGAL_ADDRESS = 700 };

static const char *logged = "";

static void keep_log(enum ggml_log_level level, const char *text, void *unused) {
  (void)level, (void)unused;
  logged = format("%s%s", logged, text);
}

static ggml_backend_reg_t load(void) {
  ggml_log_set(keep_log, NULL);
  ggml_backend_reg_t registry = ggml_backend_load(GGML_BACKEND);
  ck_assert_msg(registry, "%s", logged);
  return registry;
}

static ggml_backend_t start_backend(void) {
  return ggml_backend_dev_init(ggml_backend_reg_dev_get(load(), 0), NULL);
}

static void use_gpu_kernels(void) {
  use_config("[anydev]\nbackend = opencl\n[plugin opencl]\nenabled = yes\n");
  setenv("OCL_ICD_VENDORS", ICD_FOLDER "/pocl", 1);
  setenv("GGML_ANYDEV_KERNELS", "gpu", 1);
}

// With one thread, F16 weights get wide tiles if they fill two.
static void use_matrix_kernels(void) {
  use_config("[plugin cpu]\nthreads = 1\n");
  setenv("GGML_ANYDEV_KERNELS", "matrix", 1);
  setenv("ANYDEV_CACHE_DIR", SHARED_CACHE, 1); // they are compiled from source, which takes long
}

// Each compute doubles `x` several times, in place.
struct doubler {
  ggml_backend_t backend;
  ggml_backend_buffer_t buffer;
  struct ggml_tensor *x;
  struct ggml_cgraph *graph;
};

static struct doubler create_doubler(ggml_backend_reg_t registry, size_t device) {
  struct ggml_context *context = ggml_init((struct ggml_init_params){1 << 20, NULL, true});
  struct doubler doubler = {ggml_backend_dev_init(ggml_backend_reg_dev_get(registry, device), NULL),
                            .x = ggml_new_tensor_1d(context, GGML_TYPE_F32, LENGTH),
                            .graph = ggml_new_graph(context)};
  ck_assert_msg(doubler.backend, "%s", logged);
  struct ggml_tensor *last = doubler.x;
  for (int i = 0; i < STEPS; i++) {
    last = ggml_scale_inplace(context, last, 2);
  }
  ggml_build_forward_expand(doubler.graph, last);
  doubler.buffer = ggml_backend_alloc_ctx_tensors(context, doubler.backend);
  ggml_backend_buffer_clear(doubler.buffer, 0);
  return doubler;
}

static enum ggml_status compute(const struct doubler *doubler) {
  return ggml_backend_graph_compute(doubler->backend, doubler->graph);
}

static float last_of(const struct ggml_tensor *tensor) {
  float value;
  ggml_backend_tensor_get(tensor, &value, BYTES - sizeof value, sizeof value);
  return value;
}

static void set_last(struct ggml_tensor *tensor, float value) {
  ggml_backend_tensor_set(tensor, &value, BYTES - sizeof value, sizeof value);
}

// ---- Devices

TEST(gpus_come_first_and_a_processor_is_used_only_without_them) {
  use_fake_driver("");
  ggml_backend_reg_t registry = load();
  ck_assert_uint_eq(ggml_backend_reg_dev_count(registry), FAKE_DEVICE_COUNT + 1);
  for (size_t i = 0; i <= FAKE_DEVICE_COUNT; i++) {
    ggml_backend_dev_t device = ggml_backend_reg_dev_get(registry, i);
    bool is_gpu = i < FAKE_DEVICE_COUNT;
    ck_assert_str_eq(ggml_backend_dev_name(device), format("ANYDEV%zu", i));
    ASSERT_CONTAINS(ggml_backend_dev_description(device),
                    is_gpu ? format("(cuda:%zu)", i) : "(cpu:0)");
    ck_assert_int_eq(ggml_backend_dev_type(device),
                     is_gpu ? GGML_BACKEND_DEVICE_TYPE_GPU : GGML_BACKEND_DEVICE_TYPE_IGPU);
  }
}

TEST(a_selector_chooses_the_devices) {
  use_fake_driver("");
  setenv("ANYDEV_DEVICE_SELECTOR", "cuda:1", 1);
  ggml_backend_reg_t registry = load();
  ck_assert_uint_eq(ggml_backend_reg_dev_count(registry), 1);
  ASSERT_CONTAINS(ggml_backend_dev_description(ggml_backend_reg_dev_get(registry, 0)), "(cuda:1)");
}

TEST(a_bad_selector_is_named_and_gives_no_device) {
  use_config("");
  setenv("ANYDEV_DEVICE_SELECTOR", "cpu:::", 1);
  ck_assert_uint_eq(ggml_backend_reg_dev_count(load()), 0);
  ASSERT_CONTAINS(logged, "cpu:::");
}

// ---- Graphs

TEST(a_graph_that_comes_again_sees_its_changes) {
  use_config("");
  struct doubler doubler = create_doubler(load(), 0);
  for (int round = 1; round <= 4; round++) {
    float factor = (float)round;
    memcpy(ggml_graph_node(doubler.graph, 0)->op_params, &factor, sizeof factor);
    set_last(doubler.x, 1);
    ck_assert_int_eq(compute(&doubler), GGML_STATUS_SUCCESS);
    ck_assert_float_eq(last_of(doubler.x), factor * (1 << (STEPS - 1)));
  }
}

TEST(a_graph_that_comes_again_is_replayed_and_keeps_no_freed_memory) {
  use_fake_driver("");
  struct doubler doubler = create_doubler(load(), 0);
  for (int round = 0; round < 4; round++) {
    ck_assert_int_eq(compute(&doubler), GGML_STATUS_SUCCESS);
  }
  ck_assert_int_eq(driver->graphs_instantiated, 1);
  ck_assert_int_eq(driver->graphs_launched, 3);
  ggml_backend_buffer_free(doubler.buffer);
  ck_assert_uint_eq(stats_of(device_named("cuda:0")).reserved_bytes, 0);
}

// ---- Results

// Each row must be close, for its own size.
static bool compare_rows(int index, struct ggml_tensor *ours, struct ggml_tensor *theirs,
                         void *tolerance) {
  float *found = malloc(ggml_nbytes(ours));
  ggml_backend_tensor_get(ours, found, 0, ggml_nbytes(ours));
  const float *expected = theirs->data;
  for (int64_t start = 0; start < ggml_nelements(ours); start += ours->ne[0]) {
    double error = 0, size = 0;
    for (int64_t i = start; i < start + ours->ne[0]; i++) {
      error += fabs((double)found[i] - expected[i]);
      size += fabs((double)expected[i]);
    }
    ck_assert_msg(error < size * *(double *)tolerance, "node %d is off by %g in %g at %ld", index,
                  error, size, (long)start);
  }
  free(found);
  return true;
}

static void fill_source(struct ggml_tensor *source) {
  float *values = calloc((size_t)ggml_nelements(source), sizeof *values);
  void *bytes = malloc(ggml_nbytes(source));
  for (int64_t i = 0; i < ggml_nelements(source); i++) {
    values[i] = (float)(drand48() - 0.5) / 2;
  }
  ggml_quantize_chunk(source->type, values, bytes, 0, ggml_nrows(source), source->ne[0], NULL);
  ggml_backend_tensor_set(source, bytes, 0, ggml_nbytes(source));
  free(bytes);
  free(values);
}

static void compare_with_host(ggml_backend_t ours, struct ggml_context *context,
                              struct ggml_tensor *node, double tolerance) {
  ck_assert(ggml_backend_supports_op(ours, node));
  ggml_backend_alloc_ctx_tensors(context, ours);
  for (int i = 0; node->src[i]; i++) {
    fill_source(node->src[i]);
  }
  struct ggml_cgraph *graph = ggml_new_graph(context);
  ggml_build_forward_expand(graph, node);
  ck_assert(ggml_backend_compare_graph_backend(ours, ggml_backend_init_by_name("CPU", NULL), graph,
                                               compare_rows, &tolerance, NULL, 0));
}

static struct ggml_tensor *floats(struct ggml_context *context, int64_t a, int64_t b, int64_t c,
                                  int64_t d) {
  return ggml_new_tensor_4d(context, GGML_TYPE_F32, a, b, c, d);
}

// A processor takes 256 weights at a time, as nearly all of ggml's own cases have.
LOOP_TEST(a_row_of_weights_may_end_after_any_block, 16) {
  static const enum ggml_type types[] = {GGML_TYPE_Q4_0, GGML_TYPE_Q4_1, GGML_TYPE_Q5_0,
                                         GGML_TYPE_Q5_1, GGML_TYPE_Q8_0};
  int64_t length = (int64_t)(_i + 1) * 32;
  use_config("");
  ggml_backend_t backend = start_backend();
  struct ggml_context *context = ggml_init((struct ggml_init_params){1 << 22, NULL, true});
  for (size_t i = 0; i < 2 * COUNT_OF(types); i++) {
    struct ggml_tensor *weights = ggml_new_tensor_2d(context, types[i / 2], length, 70);
    struct ggml_tensor *inputs = floats(context, length, i % 2 ? 11 : 1, 1, 1);
    compare_with_host(backend, context, ggml_mul_mat(context, weights, inputs), 5e-3);
  }
}

LOOP_TEST(a_nan_survives_the_rounding_of_its_row, 2) {
  use_config("");
  ggml_backend_t backend = start_backend();
  struct ggml_context *context = ggml_init((struct ggml_init_params){1 << 20, NULL, true});
  struct ggml_tensor *inputs = floats(context, 64, _i ? 11 : 2, 1, 1);
  struct ggml_tensor *product =
      ggml_mul_mat(context, ggml_new_tensor_2d(context, GGML_TYPE_Q4_0, 64, 1), inputs);
  struct ggml_cgraph *graph = ggml_new_graph(context);
  ggml_build_forward_expand(graph, product);
  ggml_backend_alloc_ctx_tensors(context, backend);
  fill_source(product->src[0]);
  fill_source(inputs);
  float sums[2] = {NAN};
  ggml_backend_tensor_set(inputs, sums, 40 * sizeof(float), sizeof(float));
  ck_assert_int_eq(ggml_backend_graph_compute(backend, graph), GGML_STATUS_SUCCESS);
  ggml_backend_tensor_get(product, sums, 0, sizeof sums);
  ck_assert(isnan(sums[0]) && isfinite(sums[1]));
}

// One kernel does all three nodes, and ggml may put the last where the inputs of the first were.
enum { GATED_SIZE = 96, PROMPT = 11 };

static const struct gating {
  enum ggml_type type;
  int64_t tokens, experts;
} gatings[] = {{GGML_TYPE_F16, .tokens = 1},
               {GGML_TYPE_Q8_0, .tokens = 1},
               {GGML_TYPE_F16, .tokens = PROMPT},
               {GGML_TYPE_Q8_0, .tokens = 2 * PROMPT, .experts = 2}};

static struct ggml_tensor *compute_gated(ggml_backend_t backend, const struct gating *gating,
                                         bool is_in_place) {
  struct ggml_context *context = ggml_init((struct ggml_init_params){1 << 20, NULL, true});
  struct ggml_tensor *inputs = gating->experts ? floats(context, GATED_SIZE, 1, gating->tokens, 1)
                                               : floats(context, GATED_SIZE, gating->tokens, 1, 1);
  struct ggml_tensor *choices = ggml_new_tensor_2d(context, GGML_TYPE_I32, 1, gating->tokens);
  struct ggml_tensor *products[2];
  for (size_t i = 0; i < 2; i++) {
    struct ggml_tensor *weights = ggml_new_tensor_3d(context, gating->type, GATED_SIZE,
                                                     GATED_SIZE - 5, MAX(gating->experts, 1));
    products[i] = gating->experts ? ggml_mul_mat_id(context, weights, inputs, choices)
                                  : ggml_mul_mat(context, weights, inputs);
  }
  struct ggml_tensor *result =
      (gating->experts ? ggml_geglu_split : ggml_swiglu_split)(context, products[0], products[1]);
  struct ggml_cgraph *graph = ggml_new_graph(context);
  ggml_build_forward_expand(graph, result);
  ggml_backend_alloc_ctx_tensors(context, backend);
  srand48(1);
  fill_source(products[0]->src[0]);
  fill_source(products[1]->src[0]);
  fill_source(inputs);
  ggml_backend_tensor_set(choices, (int32_t[2 * PROMPT]){1, 0, 1, 1}, 0, ggml_nbytes(choices));
  if (is_in_place) result->data = inputs->data;
  ck_assert_int_eq(ggml_backend_graph_compute(backend, graph), GGML_STATUS_SUCCESS);
  return result;
}

static long launch_count;

static void count_launch(const struct fake_launch *launch) {
  (void)launch;
  launch_count++;
}

TEST(a_prompt_is_gated_in_the_launch_after_the_one_that_rounds_it) {
  use_fake_driver("");
  driver->on_launch = count_launch;
  compute_gated(start_backend(), &(struct gating){GGML_TYPE_F16, .tokens = PROMPT}, false);
  ck_assert_int_eq(launch_count, 2);
}

TABLE_TEST(gated_products_may_be_written_over_their_inputs, gatings) {
  (gatings[_i].tokens == 1 ? use_gpu_kernels : use_matrix_kernels)();
  ggml_backend_t backend = start_backend();
  struct ggml_tensor *theirs =
      compute_gated(ggml_backend_init_by_name("CPU", NULL), &gatings[_i], false);
  for (int is_in_place = 0; is_in_place < 2; is_in_place++) {
    compare_rows(0, compute_gated(backend, &gatings[_i], is_in_place), theirs, &(double){2e-2});
  }
}

// What comes before attention, in llama.cpp's order. The sizes leave some teams partly idle.
enum { WIDTH = 96, HEAD_SIZE = 10, QUERY_HEADS = 7, KEY_HEADS = 3, CACHED = PROMPT };

static const struct layer {
  enum ggml_type types[3]; // for the queries, values and keys
  int64_t tokens;
  bool has_biases, scales_keys;
  long launches;
} layers[] = {{{GGML_TYPE_F16, GGML_TYPE_F16, GGML_TYPE_F16}, 1, .launches = 2},
              {{GGML_TYPE_Q4_0, GGML_TYPE_Q4_0, GGML_TYPE_Q4_0}, 3, true, .launches = 2},
              {{GGML_TYPE_Q4_0, GGML_TYPE_F16, GGML_TYPE_Q4_0}, 2, .launches = 3},
              {{GGML_TYPE_F16, GGML_TYPE_F16, GGML_TYPE_F16}, 2, true, true, .launches = 4},
              {{GGML_TYPE_F16, GGML_TYPE_F16, GGML_TYPE_F16}, PROMPT, true, .launches = 3},
              {{GGML_TYPE_Q4_0, GGML_TYPE_F16, GGML_TYPE_Q4_0}, PROMPT, .launches = 4}};

// Leaves the queries and the two caches in `results`.
static void compute_layer(ggml_backend_t backend, const struct layer *layer,
                          struct ggml_tensor *results[3]) {
  struct ggml_context *given = ggml_init((struct ggml_init_params){1 << 20, NULL, true});
  struct ggml_context *context = ggml_init((struct ggml_init_params){1 << 20, NULL, true});
  struct ggml_cgraph *graph = ggml_new_graph(context);
  struct ggml_tensor *inputs = floats(given, WIDTH, layer->tokens, 1, 1);
  struct ggml_tensor *places = ggml_new_tensor_1d(given, GGML_TYPE_I32, layer->tokens);
  struct ggml_tensor *parts[3];
  for (int i = 0; i < 3; i++) {
    int64_t heads = i ? KEY_HEADS : QUERY_HEADS, rows = heads * HEAD_SIZE;
    struct ggml_tensor *part =
        ggml_mul_mat(context, ggml_new_tensor_2d(given, layer->types[i], WIDTH, rows), inputs);
    if (layer->has_biases) part = ggml_add(context, part, floats(given, rows, 1, 1, 1));
    part = ggml_reshape_3d(context, part, HEAD_SIZE, heads, layer->tokens);
    if (i == 2 && layer->scales_keys) part = ggml_scale(context, part, 3);
    parts[i] = i == 1 ? part : ggml_rope(context, part, places, HEAD_SIZE, 0);
    ggml_build_forward_expand(graph, parts[i]);
  }
  ggml_set_output(results[0] = parts[0]);
  for (int i = 2; i > 0; i--) {
    int64_t length = (int64_t)KEY_HEADS * HEAD_SIZE;
    results[i] = floats(given, length, CACHED, 1, 1);
    struct ggml_tensor *rows =
        ggml_view_2d(context, parts[i], length, layer->tokens, parts[i]->nb[2], 0);
    ggml_build_forward_expand(graph, ggml_set_rows(context, results[i], rows, places));
  }
  ggml_backend_buffer_set_usage(ggml_backend_alloc_ctx_tensors(given, backend),
                                GGML_BACKEND_BUFFER_USAGE_WEIGHTS);
  srand48(1);
  for (struct ggml_tensor *each = ggml_get_first_tensor(given); each;
       each = ggml_get_next_tensor(given, each)) {
    if (each != places) fill_source(each);
  }
  ggml_backend_tensor_set(places, (int32_t[PROMPT]){5, 2, 7, 0, 1, 3, 4, 6, 8, 9, 10}, 0,
                          ggml_nbytes(places));
  ggml_backend_t backends[] = {backend, ggml_backend_init_by_name("CPU", NULL)};
  ggml_backend_sched_t scheduler = ggml_backend_sched_new(backends, NULL, 2, 64, false, false);
  ck_assert_int_eq(ggml_backend_sched_graph_compute(scheduler, graph), GGML_STATUS_SUCCESS);
}

TABLE_TEST(queries_keys_and_values_share_launches, layers) {
  use_fake_driver("");
  driver->on_launch = count_launch;
  struct ggml_tensor *results[3];
  compute_layer(start_backend(), &layers[_i], results);
  ck_assert_int_eq(launch_count, layers[_i].launches);
}

LOOP_TEST(queries_keys_and_values_that_share_launches_are_right, 2) {
  (_i ? use_matrix_kernels : use_gpu_kernels)();
  ggml_backend_t backend = start_backend();
  for (size_t i = 0; i < COUNT_OF(layers); i++) {
    struct ggml_tensor *ours[3], *theirs[3];
    double tolerance = layers[i].types[0] == GGML_TYPE_F16 ? 2e-3 : 2e-2; // ggml rounds the inputs
    compute_layer(backend, &layers[i], ours);
    compute_layer(ggml_backend_init_by_name("CPU", NULL), &layers[i], theirs);
    for (int n = 0; n < 3; n++) {
      compare_rows(n, ours[n], theirs[n], &tolerance);
    }
  }
}

// ggml 0.11's own cases for it do not run under 0.12.
LOOP_TEST(the_delta_rule_takes_one_gate_for_a_head_or_one_for_each_column, 2) {
  enum { SIZE = 48, HEADS = 4, TOKENS = 5, SEQUENCES = 2 };
  use_config("");
  struct ggml_context *context = ggml_init((struct ggml_init_params){1 << 20, NULL, true});
  struct ggml_tensor *node =
      ggml_gated_delta_net(context, floats(context, SIZE, HEADS / 2, TOKENS, SEQUENCES),
                           floats(context, SIZE, HEADS / 2, TOKENS, SEQUENCES),
                           floats(context, SIZE, HEADS, TOKENS, SEQUENCES),
                           floats(context, _i ? SIZE : 1, HEADS, TOKENS, SEQUENCES),
                           floats(context, 1, HEADS, TOKENS, SEQUENCES),
                           floats(context, (int64_t)SIZE * SIZE * HEADS, 1, SEQUENCES, 1));
  compare_with_host(start_backend(), context, node, 1e-5);
}

// A cache holds other sequences, and stale rows. The first query alone may see the first key.
LOOP_TEST(attention_takes_nothing_from_a_masked_key, 3) {
  enum { SIZE = 32, KEYS = 32, MOST_QUERIES = 20 };
  size_t count = _i ? MOST_QUERIES : 2;
  use_config("");
  if (_i == 2) use_gpu_kernels();
  ggml_backend_t backend = start_backend();
  struct ggml_context *context = ggml_init((struct ggml_init_params){1 << 20, NULL, true});
  struct ggml_tensor *cache = floats(context, SIZE, KEYS, 1, 1);
  struct ggml_tensor *mask = ggml_new_tensor_2d(context, GGML_TYPE_F16, KEYS, (int64_t)count);
  struct ggml_tensor *result = ggml_flash_attn_ext(
      context, floats(context, SIZE, (int64_t)count, 1, 1), cache, cache, mask, 1, 0, 0);
  struct ggml_cgraph *graph = ggml_new_graph(context);
  ggml_build_forward_expand(graph, result);
  ggml_backend_buffer_clear(ggml_backend_alloc_ctx_tensors(context, backend), 0);
  float rows[KEYS * SIZE], found[MOST_QUERIES * SIZE];
  for (size_t i = 0; i < COUNT_OF(rows); i++) {
    rows[i] = i < SIZE ? NAN : 3;
  }
  ggml_backend_tensor_set(cache, rows, 0, sizeof rows);
  ggml_fp16_t hidden = ggml_fp32_to_fp16(-INFINITY);
  for (size_t query = 1; query < count; query++) {
    ggml_backend_tensor_set(mask, &hidden, query * mask->nb[1], sizeof hidden);
  }
  ck_assert_int_eq(ggml_backend_graph_compute(backend, graph), GGML_STATUS_SUCCESS);
  ggml_backend_tensor_get(result, found, 0, ggml_nbytes(result));
  for (size_t i = SIZE; i < count * SIZE; i++) {
    ck_assert_float_eq_tol(found[i], 3, 1e-5f);
  }
}

TEST(tensor_cores_take_inputs_far_outside_the_range_of_a_half) {
  enum { DEPTH = 32, ROWS = 21 };
  use_matrix_kernels();
  ggml_backend_t backend = start_backend();
  struct ggml_context *context = ggml_init((struct ggml_init_params){1 << 20, NULL, true});
  struct ggml_tensor *weights = ggml_new_tensor_2d(context, GGML_TYPE_F16, DEPTH, 1);
  struct ggml_tensor *inputs = floats(context, DEPTH, ROWS, 1, 1);
  struct ggml_tensor *product = ggml_mul_mat(context, weights, inputs);
  struct ggml_cgraph *graph = ggml_new_graph(context);
  ggml_build_forward_expand(graph, product);
  ggml_backend_alloc_ctx_tensors(context, backend);
  ggml_fp16_t twos[DEPTH];
  float values[ROWS][DEPTH], sums[ROWS];
  for (int i = 0; i < DEPTH; i++) {
    twos[i] = ggml_fp32_to_fp16(2);
    for (int row = 0; row < ROWS; row++) {
      values[row][i] = ldexpf((float)(row * i), 10 * row - 110);
    }
  }
  ggml_backend_tensor_set(weights, twos, 0, sizeof twos);
  ggml_backend_tensor_set(inputs, values, 0, sizeof values);
  ck_assert_int_eq(ggml_backend_graph_compute(backend, graph), GGML_STATUS_SUCCESS);
  ggml_backend_tensor_get(product, sums, 0, sizeof sums);
  for (int row = 0; row < ROWS; row++) {
    ck_assert_float_eq(sums[row], values[row][1] * DEPTH * (DEPTH - 1));
  }
}

// ---- Copies

TEST(pinned_memory_events_and_copies_between_devices_keep_their_order) {
  use_fake_driver("");
  ggml_backend_reg_t registry = load();
  struct doubler gpu = create_doubler(registry, 0);
  struct doubler processor = create_doubler(registry, FAKE_DEVICE_COUNT);
  ggml_backend_dev_t device = ggml_backend_get_device(gpu.backend);
  ggml_backend_buffer_t pinned =
      ggml_backend_buft_alloc_buffer(ggml_backend_dev_host_buffer_type(device), BYTES);
  ck_assert_str_eq(ggml_backend_buffer_name(pinned), "ANYDEV0_Host");
  float *values = ggml_backend_buffer_get_base(pinned);
  values[LENGTH - 1] = 3;
  ggml_backend_tensor_set_async(gpu.backend, gpu.x, values, 0, BYTES);
  ggml_backend_tensor_copy_async(gpu.backend, processor.backend, gpu.x, processor.x);
  ck_assert_int_eq(compute(&processor), GGML_STATUS_SUCCESS);
  ggml_backend_tensor_copy_async(processor.backend, gpu.backend, processor.x, gpu.x);
  ggml_backend_tensor_get_async(gpu.backend, gpu.x, values, 0, BYTES);
  ggml_backend_event_t event = ggml_backend_event_new(device);
  ggml_backend_event_record(event, gpu.backend);
  ggml_backend_event_synchronize(event);
  ck_assert_float_eq(values[LENGTH - 1], 3 << STEPS);
  ggml_backend_event_free(event);
  ggml_backend_buffer_free(pinned);
}

TEST(only_the_cpu_uses_the_hosts_memory_in_place) {
  use_fake_driver("");
  ggml_backend_reg_t registry = load();
  _Alignas(128) float values[LENGTH] = {0};
  for (size_t i = 0; i <= FAKE_DEVICE_COUNT; i++) {
    ggml_backend_dev_t device = ggml_backend_reg_dev_get(registry, i);
    struct ggml_backend_dev_props properties;
    ggml_backend_dev_get_props(device, &properties);
    ggml_backend_buffer_t buffer = ggml_backend_dev_buffer_from_host_ptr(device, values, BYTES, 0);
    ck_assert(properties.caps.buffer_from_host_ptr == (i == FAKE_DEVICE_COUNT));
    ck_assert(properties.caps.buffer_from_host_ptr == (buffer != NULL));
    if (buffer) ggml_backend_buffer_clear(buffer, 0x41);
    ggml_backend_buffer_free(buffer);
  }
  ck_assert_int_eq(((const uint8_t *)values)[BYTES - 1], 0x41);
}

// ---- Failures

TEST(a_buffer_too_large_is_an_ordinary_failure) {
  use_fake_driver("");
  struct doubler doubler = create_doubler(load(), 0);
  ck_assert(!ggml_backend_alloc_buffer(doubler.backend, 2 * (size_t)FAKE_MEMORY_BYTES));
  ASSERT_CONTAINS(logged, "ANYDEV0: cannot allocate a buffer: cuda:0");
  ck_assert_int_eq(compute(&doubler), GGML_STATUS_SUCCESS);
}

LOOP_TEST(a_device_that_is_lost_fails_that_compute_and_every_later_one, 3) {
  use_fake_driver("");
  struct doubler doubler = create_doubler(load(), 0);
  for (int round = 0; round < _i; round++) {
    ck_assert_int_eq(compute(&doubler), GGML_STATUS_SUCCESS);
  }
  driver->next_fault = ILLEGAL_ADDRESS;
  ck_assert_int_eq(compute(&doubler), GGML_STATUS_FAILED);
  ASSERT_CONTAINS(logged, "ILLEGAL_ADDRESS");
  set_last(doubler.x, 1);
  ck_assert_int_eq(compute(&doubler), GGML_STATUS_FAILED);
  ggml_backend_buffer_free(doubler.buffer);
  ggml_backend_free(doubler.backend);
}

TEST(an_operation_that_is_not_supported_says_so_and_fails) {
  use_config("");
  struct doubler doubler = create_doubler(load(), 0);
  struct ggml_tensor *node = ggml_graph_node(doubler.graph, 1);
  node->op = GGML_OP_ROLL;
  ck_assert(!ggml_backend_supports_op(doubler.backend, node));
  for (int round = 0; round < 2; round++) {
    ck_assert_int_eq(compute(&doubler), GGML_STATUS_FAILED);
  }
  ASSERT_CONTAINS(logged, "the ROLL named");
}
