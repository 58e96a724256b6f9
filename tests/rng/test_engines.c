// What does not depend on the device: seeds, default engines, errors, threads and statistics.
#include <float.h>
#include <math.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "model.h"
#include "support/harness.h"

enum { ENGINE_COUNT = 3 };

static anydev_device *cpu(void) {
  return device_named("cpu:0");
}

static anydev_rng *engine_of(int engine, const uint32_t *seed, size_t seed_words) {
  anydev_rng *rng;
  ASSERT_OK(anydev_rng_create(cpu(), (anydev_rng_engine)engine, seed, seed_words, &rng));
  return rng;
}

static void *drawn(anydev_device *device, anydev_rng *rng, struct draw draw, size_t count) {
  void *values = allocate(device, ANYDEV_MEMORY_SHARED, count * draw_size(draw));
  ASSERT_OK(submit_draw(anydev_default_queue(device), rng, draw, values, count));
  ASSERT_OK(anydev_device_sync(device));
  return values;
}

static void assert_follows(anydev_device *device, anydev_rng *rng, struct model *model) {
  const char *difference =
      model_compare(model, all_draws[0], drawn(device, rng, all_draws[0], 700), 700);
  ck_assert_msg(!difference, "%s", difference);
}

LOOP_TEST(a_seed_may_have_any_number_of_words, ENGINE_COUNT) {
  static const size_t lengths[] = {0, 1, 2, 3, 6, 7, 623, 624, 625, 2000};
  uint32_t seed[2000];
  for (uint32_t i = 0; i < COUNT_OF(seed); i++) {
    seed[i] = (i + 1) * 2654435761U;
  }
  for (size_t i = 0; i < COUNT_OF(lengths); i++) {
    struct model model = model_of((anydev_rng_engine)_i, seed, lengths[i]);
    assert_follows(cpu(), engine_of(_i, lengths[i] ? seed : NULL, lengths[i]), &model);
  }
}

LOOP_TEST(skips_add_up_beyond_64_bits, ENGINE_COUNT) {
  anydev_rng *stepwise = engine_of(_i, NULL, 0);
  anydev_rng *at_once = engine_of(_i, NULL, 0);
  for (int i = 0; i < 4; i++) {
    ASSERT_OK(anydev_rng_skip(stepwise, (1ULL << 63) - 1));
    drawn(cpu(), stepwise, all_draws[0], 1);
  }
  ASSERT_OK(anydev_rng_skip(at_once, UINT64_MAX));
  ASSERT_OK(anydev_rng_skip(at_once, UINT64_MAX));
  ASSERT_OK(anydev_rng_skip(at_once, 2));
  const uint32_t *expected = drawn(cpu(), stepwise, all_draws[0], 700);
  ck_assert(memcmp(drawn(cpu(), at_once, all_draws[0], 700), expected, 2800) == 0);
  // 2^65 is a multiple of MCG59's period.
  const uint32_t *first = drawn(cpu(), engine_of(_i, NULL, 0), all_draws[0], 700);
  ck_assert((memcmp(first, expected, 2800) == 0) == (_i == ANYDEV_RNG_MCG59));
}

TEST(each_device_has_default_engines_that_start_at_1_and_are_reseeded_together) {
  use_config(FAKE("acme"));
  anydev_device *acme = device_named("acme");
  struct model kept[ENGINE_COUNT];
  for (anydev_rng_engine engine = 0; engine < (int)ENGINE_COUNT; engine++) {
    kept[engine] = model_of(engine, &(uint32_t){1}, 1);
    struct model same = kept[engine];
    assert_follows(acme, anydev_default_rng(acme, engine), &kept[engine]);
    if (engine != ANYDEV_RNG_MCG59) assert_follows(cpu(), anydev_default_rng(cpu(), engine), &same);
  }
  const uint32_t seed[] = {7, 8};
  ASSERT_OK(anydev_seed_default_rngs(cpu(), seed, 2));
  for (anydev_rng_engine engine = 0; engine < (int)ENGINE_COUNT; engine++) {
    ASSERT_ERROR(anydev_rng_destroy(anydev_default_rng(cpu(), engine)), INVALID_ARGUMENT,
                 "default");
    struct model reseeded = model_of(engine, seed, 2);
    assert_follows(cpu(), anydev_default_rng(cpu(), engine), &reseeded);
    assert_follows(acme, anydev_default_rng(acme, engine), &kept[engine]);
  }
}

static const struct draw bad_draws[] = {
    {UNIFORMS, false, 1, 1},        {UNIFORMS, false, 2, 1},
    {UNIFORMS, false, NAN, 1},      {UNIFORMS, false, 0, NAN},
    {UNIFORMS, false, 0, INFINITY}, {UNIFORMS, false, -FLT_MAX, FLT_MAX},
    {UNIFORMS, true, -0.0, 0},      {UNIFORMS, true, NAN, NAN},
    {UNIFORMS, true, -INFINITY, 0}, {UNIFORMS, true, -DBL_MAX, DBL_MAX},
    {NORMALS, false, 0, 0},         {NORMALS, false, 0, -1},
    {NORMALS, false, NAN, 1},       {NORMALS, false, 0, NAN},
    {NORMALS, false, 0, 6e37},      {NORMALS, true, -INFINITY, 1},
    {NORMALS, true, 0, 3e307},      {NORMALS, true, 0, NAN},
};

LOOP_TEST(a_bad_call_says_why_and_takes_no_value, ENGINE_COUNT) {
  use_config(FAKE("acme"));
  anydev_queue *queue = anydev_default_queue(cpu());
  anydev_rng *rng = engine_of(_i, NULL, 0);
  uint32_t *out = allocate(cpu(), ANYDEV_MEMORY_DEVICE, 16);
  for (size_t i = 0; i < COUNT_OF(bad_draws); i++) {
    ASSERT_ERROR(submit_draw(queue, rng, bad_draws[i], out, 1), INVALID_ARGUMENT,
                 bad_draws[i].kind == NORMALS ? "deviation must be" : "is no range");
  }
  anydev_device *acme = device_named("acme");
  ASSERT_ERROR(anydev_rng_bits(NULL, rng, out, 1), INVALID_ARGUMENT, "queue is NULL");
  ASSERT_ERROR(anydev_rng_bits(queue, NULL, out, 1), INVALID_ARGUMENT, "rng is NULL");
  ASSERT_ERROR(anydev_rng_bits(queue, rng, NULL, 1), INVALID_ARGUMENT, "not inside");
  ASSERT_ERROR(anydev_rng_bits(queue, rng, &(uint32_t){0}, 1), INVALID_ARGUMENT, "not inside");
  ASSERT_ERROR(anydev_rng_bits(queue, rng, out + 1, 4), INVALID_ARGUMENT,
               "room for 3 values, not 4");
  ASSERT_ERROR(anydev_rng_bits(queue, rng, out, SIZE_MAX / 4 + 2), INVALID_ARGUMENT, "room for 4");
  ASSERT_ERROR(anydev_rng_normal_f64(queue, rng, (void *)(out + 1), 1, 0, 1), INVALID_ARGUMENT,
               "not aligned to 8");
  ASSERT_ERROR(anydev_rng_bits(queue, rng, allocate(acme, ANYDEV_MEMORY_HOST, 4), 1),
               INVALID_ARGUMENT, "memory of acme:0");
  ASSERT_ERROR(anydev_rng_bits(anydev_default_queue(acme), rng, out, 1), INVALID_ARGUMENT,
               "the engine belongs to cpu:0");
  ASSERT_ERROR(anydev_rng_seed(rng, NULL, 2), INVALID_ARGUMENT, "seed is NULL");
  ASSERT_OK(anydev_rng_bits(queue, rng, NULL, 0));
  struct model model = model_of((anydev_rng_engine)_i, NULL, 0);
  assert_follows(cpu(), rng, &model);
}

TEST(bad_handles_and_engines_are_refused) {
  anydev_rng *rng;
  ASSERT_ERROR(anydev_rng_create(cpu(), 3, NULL, 0, &rng), INVALID_ARGUMENT, "not a random-number");
  ASSERT_ERROR(anydev_rng_create(NULL, 0, NULL, 0, &rng), INVALID_ARGUMENT, "device is NULL");
  ASSERT_ERROR(anydev_rng_create(cpu(), 0, NULL, 0, NULL), INVALID_ARGUMENT, "rng is NULL");
  ASSERT_ERROR(anydev_rng_skip(NULL, 1), INVALID_ARGUMENT, "rng is NULL");
  ASSERT_ERROR(anydev_seed_default_rngs(NULL, NULL, 0), INVALID_ARGUMENT, "device is NULL");
  ck_assert(!rng && !anydev_default_rng(NULL, 0) && !anydev_default_rng(cpu(), 3));
  ASSERT_OK(anydev_rng_destroy(NULL));
}

TEST(a_call_that_runs_out_of_memory_takes_no_value) {
  use_config(FAKE("acme"));
  anydev_device *acme = device_named("acme");
  anydev_rng *rng = anydev_default_rng(acme, ANYDEV_RNG_MT19937);
  void *out = allocate(acme, ANYDEV_MEMORY_DEVICE, 4 << 20);
  fake()->driver_limit = fake()->live_bytes;
  ASSERT_ERROR(anydev_rng_bits(anydev_default_queue(acme), rng, out, 10), OUT_OF_MEMORY, "acme:0");
  fake()->driver_limit = 0;
  struct model model = model_of(ANYDEV_RNG_MT19937, NULL, 0);
  assert_follows(acme, rng, &model);
}

enum { THREADS = 4, CALLS = 200, CUT = 37, SHARE = CALLS * CUT };

struct taker {
  anydev_rng_engine engine;
  uint32_t *out;
};

static void *take_words(void *context) {
  const struct taker *taker = context;
  anydev_queue *queue = create_queue(cpu());
  for (size_t i = 0; i < CALLS; i++) {
    anydev_rng *rng = anydev_default_rng(cpu(), taker->engine);
    ASSERT_OK(anydev_rng_bits(queue, rng, taker->out + i * CUT, CUT));
  }
  ASSERT_OK(anydev_queue_destroy(queue));
  return NULL;
}

static int compare_words(const void *left, const void *right) {
  return memcmp(left, right, sizeof(uint32_t));
}

LOOP_TEST(threads_share_an_engine_without_loss_or_repeat, ENGINE_COUNT) {
  uint32_t *out = allocate(cpu(), ANYDEV_MEMORY_SHARED, sizeof *out * THREADS * SHARE);
  pthread_t threads[THREADS];
  struct taker takers[THREADS];
  for (size_t i = 0; i < THREADS; i++) {
    takers[i] = (struct taker){(anydev_rng_engine)_i, out + i * SHARE};
    ck_assert(pthread_create(&threads[i], NULL, take_words, &takers[i]) == 0);
  }
  for (int i = 0; i < THREADS; i++) {
    ck_assert(pthread_join(threads[i], NULL) == 0);
  }
  uint32_t *serial = drawn(cpu(), engine_of(_i, &(uint32_t){1}, 1), all_draws[0], THREADS * SHARE);
  qsort(out, THREADS * SHARE, sizeof *out, compare_words);
  qsort(serial, THREADS * SHARE, sizeof *out, compare_words);
  ck_assert(memcmp(out, serial, sizeof *out * THREADS * SHARE) == 0);
}

static void *keep_skipping(void *rng) {
  for (;;) {
    anydev_rng_skip(rng, UINT64_MAX);
    usleep(100);
  }
  return NULL;
}

TEST(a_forked_child_can_use_an_engine_that_another_thread_was_using) {
  anydev_rng *rng = engine_of(ANYDEV_RNG_MT19937, NULL, 0);
  pthread_t thread;
  ck_assert(pthread_create(&thread, NULL, keep_skipping, rng) == 0);
  for (int i = 0; i < 10; i++) {
    usleep(1000);
    pid_t child = fork();
    if (child == 0) {
      alarm(60);
      _exit((int)anydev_rng_seed(rng, NULL, 0));
    }
    int status;
    ck_assert(waitpid(child, &status, 0) == child && status == 0);
  }
  ck_assert(pthread_cancel(thread) == 0 && pthread_join(thread, NULL) == 0);
}

// Every bound is passed by chance less than once in 100,000 seeds.
LOOP_TEST(normals_pass_tests_of_their_distribution, 2 * ENGINE_COUNT) {
  enum { COUNT = 1 << 22, BINS = 1024 };
  struct draw draw = {NORMALS, _i % 2, 3, 2};
  const void *values = drawn(cpu(), engine_of(_i / 2, &(uint32_t){2026}, 1), draw, COUNT);
  static double bins[BINS];
  double moments[4] = {0};
  double lagged = 0;
  double far = 0;
  for (size_t i = 0; i < COUNT; i++) {
    double z = (value_at(values, i, draw) - 3) / 2;
    moments[0] += z;
    moments[1] += z * z - 1;
    moments[2] += z * z * z;
    moments[3] += z * z * z * z - 3;
    lagged += i ? z * (value_at(values, i - 1, draw) - 3) / 2 : 0;
    far += fabs(z) > 4;
    bins[(int)(erfc(-z / M_SQRT2) / 2 * BINS)]++;
  }
  static const double variances[] = {1, 2, 15, 96};
  for (int i = 0; i < 4; i++) {
    ck_assert_double_eq_tol(moments[i], 0, 4.5 * sqrt(variances[i] * COUNT));
  }
  ck_assert_double_eq_tol(lagged, 0, 4.5 * sqrt(COUNT));
  double expected_far = erfc(4 / M_SQRT2) * COUNT;
  ck_assert_double_eq_tol(far, expected_far, 4.7 * sqrt(expected_far));
  double chi_squared = 0;
  double surplus = 0;
  for (int i = 0; i < BINS; i++) {
    double excess = bins[i] - (double)COUNT / BINS;
    chi_squared += excess * excess * BINS / COUNT;
    surplus += excess;
    ck_assert_msg(fabs(surplus) < 2.5 * sqrt(COUNT), "it fails Kolmogorov's test at bin %d", i);
  }
  ck_assert_double_eq_tol(chi_squared, BINS - 1, 4.8 * sqrt(2.0 * BINS));
}
