// The streams on one device: test_streams SELECTOR [small | large]
// `small` suits a simulator, and `large` adds a case that needs 5 GiB.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "model.h"
#include "support/runner.h"

enum { ENGINE_COUNT = 3, MIB = 1 << 20, MARGIN = 8 };

static anydev_device *device;
static const char *scale = "";
static const struct draw words = {WORDS, false, 0, 0};
static const struct draw units = {UNIFORMS, false, 0, 1};

// An engine and the model that follows it. Each case starts with a seed of 1 in all three.
static struct pair {
  anydev_rng *rng;
  struct model model;
} pairs[ENGINE_COUNT];

#define FOR_EACH_ENGINE(pair) \
  for (struct pair * (pair) = pairs; (pair) < pairs + ENGINE_COUNT; (pair)++)

static void seed_pair(struct pair *pair, const uint32_t *seed, size_t seed_words) {
  EXPECT_OK(anydev_rng_seed(pair->rng, seed, seed_words));
  pair->model = model_of((anydev_rng_engine)(pair - pairs), seed, seed_words);
}

static void skip_pair(struct pair *pair, uint64_t count) {
  EXPECT_OK(anydev_rng_skip(pair->rng, count));
  model_skip(&pair->model, count);
}

static void skip_on_a_simulator(void) {
  if (strcmp(scale, "small") == 0) end_case(SKIPPED, "it is too much for a simulator");
}

static void *read_back(anydev_queue *queue, const void *memory, size_t size) {
  void *values = new_plain_memory(size);
  EXPECT_OK(anydev_copy(queue, values, memory, size));
  return values;
}

static void expect_model(struct pair *pair, struct draw draw, const void *values, size_t count) {
  const char *difference = model_compare(&pair->model, draw, values, count);
  if (difference) end_case(FAILED, "%s", difference);
}

// The values go `offset` elements into an allocation, whose other bytes must stay as they are.
static void check_draw(struct fixture *fixture, struct pair *pair, struct draw draw,
                       anydev_memory_kind kind, size_t offset, size_t count) {
  size_t start = offset * draw_size(draw);
  size_t end = start + count * draw_size(draw);
  char *memory = new_memory(device, kind, end + MARGIN);
  EXPECT_OK(anydev_fill(fixture->queue, memory, "Z", 1, end + MARGIN));
  EXPECT_OK(submit_draw(fixture->queue, pair->rng, draw, memory + start, count));
  const char *bytes = read_back(fixture->queue, memory, end + MARGIN);
  expect_model(pair, draw, bytes + start, count);
  for (size_t i = start ? 0 : end; i < end + MARGIN; i = i + 1 == start ? end : i + 1) {
    EXPECT_EQUAL(bytes[i], 'Z');
  }
}

static void every_kind_of_value_is_the_models(struct fixture *fixture) {
  size_t count = strcmp(scale, "small") == 0 ? 701 : 30001;
  FOR_EACH_ENGINE(pair) {
    for (size_t i = 0; i < draw_count; i++) {
      if (all_draws[i].is_double && !fixture->info->has_fp64) continue;
      check_draw(fixture, pair, all_draws[i], ANYDEV_MEMORY_DEVICE, i, count + i);
    }
  }
}

static void calls_may_be_cut_anywhere_and_write_at_any_element(struct fixture *fixture) {
  static const size_t counts[] = {1, 2, 3, 4, 5, 227, 228, 455, 624, 1023, 1025, 1363, 4099};
  static const size_t offsets[] = {0, 1, 2, 3, 127, 128, 129};
  FOR_EACH_ENGINE(pair) {
    for (size_t turn = 0; turn < 3 * COUNT_OF(counts); turn++) {
      check_draw(fixture, pair, turn % 2 ? words : units, all_kinds[turn % 3],
                 offsets[turn % COUNT_OF(offsets)], counts[turn % COUNT_OF(counts)]);
    }
  }
}

static void a_long_call_keeps_the_serial_order(struct fixture *fixture) {
  skip_on_a_simulator();
  FOR_EACH_ENGINE(pair) {
    check_draw(fixture, pair, words, ANYDEV_MEMORY_DEVICE, 0, 2 * MIB);
    skip_pair(pair, 3);
    check_draw(fixture, pair, units, ANYDEV_MEMORY_DEVICE, 1, 13 * MIB + 1);
    check_draw(fixture, pair, words, ANYDEV_MEMORY_DEVICE, 0, 1000);
  }
}

// Beyond 2^28 values MT19937 takes several launches, and beyond 2^30 bytes need 64-bit offsets.
static void a_huge_call_keeps_the_serial_order(struct fixture *fixture) {
  if (strcmp(scale, "large") != 0) end_case(SKIPPED, "it needs 5 GiB");
  size_t count = (1U << 30) + 3 * MIB + 1;
  uint32_t *memory = new_memory(device, ANYDEV_MEMORY_DEVICE, count * sizeof *memory);
  uint32_t *piece = new_plain_memory(MIB * sizeof *piece);
  FOR_EACH_ENGINE(pair) {
    EXPECT_OK(anydev_rng_bits(fixture->queue, pair->rng, memory, count));
    for (size_t done = 0, length; done < count; done += length) {
      length = count - done < MIB ? count - done : MIB;
      EXPECT_OK(anydev_copy(fixture->queue, piece, memory + done, length * sizeof *piece));
      expect_model(pair, words, piece, length);
    }
    check_draw(fixture, pair, words, ANYDEV_MEMORY_DEVICE, 0, 1000);
  }
}

static void skipping_is_the_same_as_drawing(struct fixture *fixture) {
  static const uint64_t distances[] = {0, 1, 2, 623, 624, 19937, 300000, MIB + 1, 1};
  FOR_EACH_ENGINE(pair) {
    for (size_t i = 0; i < COUNT_OF(distances); i++) {
      skip_pair(pair, distances[i]);
      if (i % 2) skip_pair(pair, distances[i]);
      check_draw(fixture, pair, words, ANYDEV_MEMORY_DEVICE, 0, 701);
    }
  }
}

static void a_value_that_rounds_to_high_becomes_the_one_below(struct fixture *fixture) {
  // MKL's floats on [0, 1) are 1 at these places.
  static const struct {
    uint32_t seed[2];
    size_t seed_words, index;
  } places[ENGINE_COUNT] = {
      {{19191}, 1, 1841}, {{UINT32_MAX, UINT32_MAX}, 2, 0}, {{12617}, 1, 939}};
  float *value = new_memory(device, ANYDEV_MEMORY_SHARED, 2000 * sizeof *value);
  FOR_EACH_ENGINE(pair) {
    seed_pair(pair, places[pair - pairs].seed, places[pair - pairs].seed_words);
    EXPECT_OK(anydev_rng_uniform_f32(fixture->queue, pair->rng, value, 2000, 0, 1));
    EXPECT_OK(anydev_queue_sync(fixture->queue));
    EXPECT(value[places[pair - pairs].index] == 0x1.fffffep-1F);
  }
}

static void the_extreme_normals_are_finite_and_right(struct fixture *fixture) {
  struct pair *pair = &pairs[ANYDEV_RNG_MCG59];
  for (uint32_t i = 0; i < (fixture->info->has_fp64 ? 4 : 2); i++) {
    seed_pair(pair, (uint32_t[]){UINT32_MAX * (i % 2U), UINT32_MAX * (i % 2U)}, 2);
    check_draw(fixture, pair, (struct draw){NORMALS, i > 1, 0, i > 1 ? 2.8e307 : 5.3e37F},
               ANYDEV_MEMORY_DEVICE, 0, 100);
  }
}

static void values_go_to_calls_in_order_across_queues_and_seeds(struct fixture *fixture) {
  enum { CALLS = 12, COUNT = 3001 };
  anydev_queue *queues[] = {fixture->queue, new_queue(device, 0), new_queue(device, 0)};
  FOR_EACH_ENGINE(pair) {
    void *memory[CALLS];
    for (uint32_t i = 0; i < CALLS; i++) {
      memory[i] = new_memory(device, ANYDEV_MEMORY_DEVICE, COUNT * sizeof(uint32_t));
      if (i % 5 == 4) EXPECT_OK(anydev_rng_seed(pair->rng, &i, 1));
      EXPECT_OK(anydev_rng_bits(queues[i % 3], pair->rng, memory[i], COUNT));
    }
    EXPECT_OK(anydev_rng_destroy(pair->rng));
    pair->rng = NULL;
    // The last queue is waited for first.
    EXPECT_OK(anydev_queue_sync(queues[2]));
    for (uint32_t i = 0; i < CALLS; i++) {
      if (i % 5 == 4) pair->model = model_of(pair->model.engine, &i, 1);
      expect_model(pair, words, read_back(queues[i % 3], memory[i], COUNT * sizeof(uint32_t)),
                   COUNT);
    }
  }
}

static void doubles_need_fp64(struct fixture *fixture) {
  if (fixture->info->has_fp64) end_case(SKIPPED, "the device has them");
  double *out = new_memory(device, ANYDEV_MEMORY_DEVICE, sizeof *out);
  EXPECT_ERROR(anydev_rng_uniform_f64(fixture->queue, pairs->rng, out, 1, 0, 1), UNSUPPORTED,
               "no doubles");
  EXPECT_ERROR(anydev_rng_normal_f64(fixture->queue, pairs->rng, out, 1, 0, 1), UNSUPPORTED,
               "no doubles");
  check_draw(fixture, pairs, units, ANYDEV_MEMORY_DEVICE, 0, 10);
}

// The library's kernel for a device without doubles, built here for any device.
static void integers_round_as_doubles_do(struct fixture *fixture) {
  if (strcmp(fixture->info->backend, "opencl") != 0) end_case(SKIPPED, "it is for OpenCL drivers");
  skip_on_a_simulator();
  anydev_kernel *kernel = build_kernel(
      fixture,
      "#include \"formulas.h\"\n#include \"soft_double.cl\"\n"
      "kernel void test(global uint *words, global float *out, ulong scale, ulong offset) {\n"
      "  struct mapping mapping = {scale, offset, 0, 0, 0, 0, 0, INFINITY};\n"
      "  out[get_global_id(0)] = twister_ranged_f32(words[get_global_id(0)], &mapping);\n"
      "}\n",
      "-DHAS_FP64=0 -I" RNG_FOLDER);
  enum { COUNT = 1 << 14 };
  uint32_t *given = new_memory(device, ANYDEV_MEMORY_SHARED, COUNT * sizeof *given);
  float *out = new_memory(device, ANYDEV_MEMORY_SHARED, COUNT * sizeof *out);
  struct model *chance = &pairs->model;
  for (int turn = 0; turn < 300; turn++) {
    float low = ldexpf((float)model_next(chance, units) - 0.5F, turn % 61 - 30);
    if (turn % 7 == 0) low = 0;
    float high = low + ldexpf((float)model_next(chance, units), turn % 59 - 29);
    double width = (double)high - low;
    double offset = low;
    if (width == 0) continue;
    // Around the word that gives 0, most of the bits cancel and every rounding shows.
    uint32_t zero = low < 0 && high > 0 ? (uint32_t)(-offset / width * 0x1p32) : 0;
    for (uint32_t i = 0; i < COUNT; i++) {
      given[i] = i % 2 ? (uint32_t)model_next(chance, words) : zero + i / 2 - COUNT / 4;
    }
    EXPECT_OK(LAUNCH(fixture->queue, kernel, COUNT, ANYDEV_PTR(given), ANYDEV_PTR(out),
                     ANYDEV_VALUE(width), ANYDEV_VALUE(offset)));
    EXPECT_OK(anydev_queue_sync(fixture->queue));
    for (size_t i = 0; i < COUNT; i++) {
      EXPECT(out[i] == (float)(given[i] * 0x1p-32 * width + offset));
    }
  }
}

// The library's kernel for NVIDIA's cards, whose logarithm and root are approximate, against its
// doubles, which the model checks.
static void the_normal_float_of_every_word_is_within_the_bound(struct fixture *fixture) {
  if (strcmp(fixture->info->backend, "cuda") != 0) end_case(SKIPPED, "it is for cuda");
  anydev_kernel *kernel =
      build_kernel(fixture,
                   "#include \"program.cl\"\n"
                   "kernel void test(global uint *right_count) {\n"
                   "  struct mapping mapping = {.scale = 1, .scale_f32 = 1};\n"
                   "  bool is_right = true;\n"
                   "  for (uint low = 0; low < 4096; low++) {\n"
                   "    uint word = (uint)get_global_id(0) * 4096 + low;\n"
                   "    double exact = normal_f64(word, sqrt(4 - log(tail_f64(word))), &mapping);\n"
                   "    is_right &= fabs(value_of_word(word, &mapping) - exact) <= 4e-6;\n"
                   "  }\n"
                   "  atomic_add(right_count, is_right);\n"
                   "}\n",
                   "-DENGINE=PHILOX -DIS_TWISTER=0 -DOUTPUT=NORMAL_F32 -DVALUE=float -DQUAD=float4 "
                   "-DWIDTH=256 -DHAS_FP64=1 -DIS_PTX=1 -w -I" RNG_FOLDER);
  uint32_t *right_count = new_memory(device, ANYDEV_MEMORY_DEVICE, sizeof *right_count);
  EXPECT_OK(anydev_fill(fixture->queue, right_count, "", 1, sizeof *right_count));
  EXPECT_OK(LAUNCH(fixture->queue, kernel, MIB, ANYDEV_PTR(right_count)));
  EXPECT_EQUAL(*(uint32_t *)read_back(fixture->queue, right_count, sizeof *right_count), MIB);
}

// ---- MKL's own output

static size_t parse_seed(const char *text, uint32_t *seed) {
  size_t count = 0;
  for (char *rest = (char *)text + (*text == '{'); *rest && *rest != '}'; rest += *rest == ',') {
    seed[count++] = (uint32_t)strtoul(rest, &rest, 0);
  }
  return count;
}

static struct draw parse_output(const char *text) {
  if (strstr(text, "bits")) return words;
  bool is_double = strstr(text, "f64");
  if (!strchr(text, '(')) return (struct draw){UNIFORMS, is_double, 0, 1};
  return (struct draw){UNIFORMS, is_double, -3, is_double ? 7.3 : 7.3F};
}

static void check_row(struct fixture *fixture, char *row, void *memory) {
  static const size_t indices[] = {0, 1, 2, 3, 4, 5, 6, 7, 10000, 1000000};
  const char *engine = strsep(&row, "\t");
  struct pair *pair = &pairs[engine[0] == 'p' ? 2 : engine[1] == 'c'];
  uint32_t seed[8];
  seed_pair(pair, seed, parse_seed(strsep(&row, "\t"), seed));
  const char *output = strsep(&row, "\t");
  struct draw draw = parse_output(output);
  if (draw.is_double && !fixture->info->has_fp64) return;
  const char *skip = strchr(output, '+');
  if (skip) EXPECT_OK(anydev_rng_skip(pair->rng, strtoull(skip, NULL, 10)));
  EXPECT_OK(submit_draw(fixture->queue, pair->rng, draw, memory, 1000001));
  for (size_t i = 0; i < COUNT_OF(indices); i++) {
    _Alignas(double) char value[sizeof(double)];
    size_t size = draw_size(draw);
    EXPECT_OK(anydev_copy(fixture->queue, value, (char *)memory + indices[i] * size, size));
    if (value_at(value, 0, draw) == strtod(row, &row)) continue;
    end_case(FAILED, "%s %s: value %zu is %a", engine, output, indices[i],
             value_at(value, 0, draw));
  }
}

static void the_values_are_mkls(struct fixture *fixture) {
  skip_on_a_simulator();
  void *memory = new_memory(device, ANYDEV_MEMORY_DEVICE, 1000001 * sizeof(double));
  static char text[1 << 16];
  FILE *file = fopen(MKL_VECTORS, "r");
  EXPECT(file);
  text[fread(text, 1, sizeof text - 1, file)] = '\0';
  fclose(file);
  int count = 0;
  for (char *rest = text, *row; *(row = strsep(&rest, "\n"));) {
    if (row[0] == '#' || strncmp(row, "engine", 6) == 0) continue;
    check_row(fixture, row, memory);
    count++;
  }
  EXPECT_EQUAL(count, 58);
}

static const struct behaviour cases[] = {
    BEHAVIOUR(every_kind_of_value_is_the_models),
    BEHAVIOUR(calls_may_be_cut_anywhere_and_write_at_any_element),
    BEHAVIOUR(a_long_call_keeps_the_serial_order),
    BEHAVIOUR(a_huge_call_keeps_the_serial_order),
    BEHAVIOUR(skipping_is_the_same_as_drawing),
    BEHAVIOUR(a_value_that_rounds_to_high_becomes_the_one_below),
    BEHAVIOUR(the_extreme_normals_are_finite_and_right),
    BEHAVIOUR(values_go_to_calls_in_order_across_queues_and_seeds),
    BEHAVIOUR(doubles_need_fp64),
    BEHAVIOUR(integers_round_as_doubles_do),
    BEHAVIOUR(the_normal_float_of_every_word_is_within_the_bound),
    BEHAVIOUR(the_values_are_mkls),
};

START_TEST(behaves) {
  for (anydev_rng_engine engine = 0; engine < (int)ENGINE_COUNT; engine++) {
    ck_assert(anydev_rng_destroy(pairs[engine].rng) == ANYDEV_OK);
    ck_assert(anydev_rng_create(device, engine, &(uint32_t){1}, 1, &pairs[engine].rng) ==
              ANYDEV_OK);
    pairs[engine].model = model_of(engine, &(uint32_t){1}, 1);
  }
  runner_check(&cases[_i], device);
}
END_TEST

int main(int argc, char **argv) {
  device = runner_device(argc, argv);
  if (argc > 2) scale = argv[2];
  Suite *suite = suite_create("streams");
  for (int i = 0; i < (int)COUNT_OF(cases); i++) {
    runner_add(suite, cases[i].name, behaves, i);
  }
  return runner_run(suite);
}
