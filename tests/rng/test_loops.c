// Each of the host's instruction sets against the model, and against each other.
#include <stdio.h>

#include "core/rng/loops.h"
#include "core/rng/mapping.h"
#include "model.h"
#include "support/harness.h"

enum { PATH_COUNT = 3, MOST = 9000 };

// NULL, with the reason printed, if this processor cannot run it.
static fill_function *path(int number) {
  if (number == 0) return fill_portable;
#ifdef __x86_64__
  if (number == 1 && __builtin_cpu_supports("avx2")) return fill_avx2;
  if (number == 2 && __builtin_cpu_supports("avx512dq")) return fill_avx512;
#endif
  printf("skipped: this processor has no %s\n", number == 1 ? "AVX2" : "AVX-512");
  return NULL;
}

static struct order order_for(enum engine engine, struct draw draw, void *out, size_t count) {
  struct order order = {BITS, .out = out, .count = count};
  if (draw.kind == NORMALS) {
    order.output = draw.is_double ? NORMAL_F64 : NORMAL_F32;
    order.mapping = (struct mapping){draw.second, draw.first, .scale_f32 = (float)draw.second,
                                     .offset_f32 = (float)draw.first};
  } else if (draw.kind == UNIFORMS) {
    order.output =
        draw.is_double ? UNIFORM_F64 : uniform_output_f32((float)draw.first, (float)draw.second);
    order.mapping = draw.is_double
                        ? uniform_mapping_f64(engine, draw.first, draw.second)
                        : uniform_mapping_f32(engine, (float)draw.first, (float)draw.second);
  }
  return order;
}

static struct stream stream_of(enum engine engine, const uint32_t *seed, size_t seed_words) {
  struct stream stream = {.engine = engine};
  stream_seed(&stream, seed, seed_words);
  return stream;
}

static void check_fill(fill_function *fill, struct stream *stream, struct model *model,
                       struct draw draw, size_t offset, size_t count, bool streams_out) {
  static _Alignas(64) char values[(MOST + 17) * sizeof(double)];
  static char portable[MOST * sizeof(double)] __attribute__((aligned(8)));
  size_t size = draw_size(draw);
  char *out = (char *)memset(values, 0x5a, (offset + count + 1) * size) + offset * size;
  struct stream same = *stream;
  struct order order = order_for(stream->engine, draw, out, count);
  fill(stream, &order, streams_out);
  order.out = portable;
  fill_portable(&same, &order, false);
  const char *difference = model_compare(model, draw, out, count);
  if (difference) ck_abort_msg("%s", difference);
  if (memcmp(out, portable, count * size) != 0) ck_abort_msg("the instruction sets differ");
  if (out[count * size] != 0x5a || (offset && out[-1] != 0x5a)) ck_abort_msg("it wrote outside");
}

LOOP_TEST(every_kind_of_value_is_right_however_the_calls_are_cut, PATH_COUNT) {
  static const size_t counts[] = {1, 2, 3, 15, 227, 255, 256, 257, 623, 624, 1025, 4097, MOST};
  static const uint32_t seed[] = {0x123, 0x234, 0xffffff00, 0xffffffff};
  fill_function *fill = path(_i);
  for (enum engine engine = 0; fill && engine < ENGINE_COUNT; engine++) {
    struct stream stream = stream_of(engine, seed, COUNT_OF(seed));
    struct model model = model_of((anydev_rng_engine)engine, seed, COUNT_OF(seed));
    for (size_t turn = 0; turn < draw_count * COUNT_OF(counts) * 2; turn++) {
      check_fill(fill, &stream, &model, all_draws[turn % draw_count], turn % 17,
                 counts[turn % COUNT_OF(counts)], turn % 2);
    }
  }
}

// A state may end in any number of zeros, lie halfway between two floats, or be tiny.
LOOP_TEST(mcg59_floats_round_correctly_whatever_the_seed, PATH_COUNT) {
  fill_function *fill = path(_i);
  for (int zeros = 0; fill && zeros < 59; zeros++) {
    for (int bits = 1; bits <= 59 - zeros; bits++) {
      uint64_t state = (((1ULL << bits) - 1) & ~(0x1fffffULL << 10) & 0x7ffff7ffffffffd) << zeros;
      uint64_t tie = (0x1000001ULL << bits >> 25 | 1) << zeros;
      for (int i = 0; i < 2; i++) {
        uint32_t seed[] = {(uint32_t)(i ? tie : state), (uint32_t)((i ? tie : state) >> 32)};
        struct stream stream = stream_of(MCG59, seed, 2);
        struct model model = model_of(ANYDEV_RNG_MCG59, seed, 2);
        check_fill(fill, &stream, &model, all_draws[1], 0, 1024, false);
      }
    }
  }
}

// MCG59's first word is the top of its seed, so any word can be had.
LOOP_TEST(normals_are_accurate_from_the_centre_to_the_last_word, PATH_COUNT) {
  fill_function *fill = path(_i);
  for (double distance = 0; fill && distance < 0x1p31; distance += 1 + distance / 200) { // NOLINT
    uint32_t near = (uint32_t)distance;
    const uint32_t words[] = {near, ~near, 0x80000000 + near, 0x7fffffff - near};
    for (size_t i = 0; i < 2 * COUNT_OF(words); i++) {
      uint32_t seed[] = {words[i / 2] << 27 | 1, words[i / 2] >> 5};
      struct stream stream = {.engine = MCG59};
      stream_seed(&stream, seed, 2);
      struct model model = {.engine = ANYDEV_RNG_MCG59, .mcg = seed[0] | (uint64_t)seed[1] << 32};
      check_fill(fill, &stream, &model, (struct draw){NORMALS, i % 2, 0, 1}, 0, 1, false);
    }
  }
}
