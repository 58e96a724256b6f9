#include "model.h"

#include <Random123/philox.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

const struct draw all_draws[] = {
    {WORDS, false, 0, 0},
    {UNIFORMS, false, 0, 1},
    {UNIFORMS, false, -3, 7.3F},
    {UNIFORMS, false, 0.1F, 1000.7F},
    {UNIFORMS, false, -1, 1},
    {UNIFORMS, false, -1e30F, -1e-20F},
    {UNIFORMS, false, 1e-20F, 3e38F},
    {UNIFORMS, false, 16777216, 16777222}, // a sixth of these round to `high`
    {UNIFORMS, true, 0, 1},
    {UNIFORMS, true, -3, 7.3},
    {UNIFORMS, true, -0x1p53 - 6, -0x1p53},
    {NORMALS, false, 0, 1},
    {NORMALS, false, -5, 0.25},
    {NORMALS, true, 0, 1},
    {NORMALS, true, 100, 3},
};
const size_t draw_count = sizeof all_draws / sizeof *all_draws;

static const uint64_t MCG_MASK = (1ULL << 59) - 1;

static void seed_twister(uint32_t *words, const uint32_t *seed, uint32_t length) {
  words[0] = 19650218;
  for (uint32_t i = 1; i < 624; i++) {
    words[i] = 1812433253 * (words[i - 1] ^ (words[i - 1] >> 30)) + i;
  }
  uint32_t mixes = length > 624 ? length : 624;
  for (uint32_t step = 0; step < mixes + 623; step++) {
    uint32_t i = step % 623 + 1;
    uint32_t before = words[i - 1] ^ (words[i - 1] >> 30);
    words[i] = step < mixes ? (words[i] ^ (before * 1664525)) + seed[step % length] + step % length
                            : (words[i] ^ (before * 1566083941)) - i;
    if (i == 623) words[0] = words[623];
  }
  words[0] = 1U << 31;
}

struct model model_of(anydev_rng_engine engine, const uint32_t *seed, size_t seed_words) {
  uint32_t padded[6] = {0};
  if (seed_words) memcpy(padded, seed, (seed_words < 6 ? seed_words : 6) * sizeof *seed);
  struct model model = {.engine = engine, .position = engine == ANYDEV_RNG_MT19937 ? 624 : 0};
  seed_twister(model.twister, seed_words ? seed : &(uint32_t){1},
               seed_words ? (uint32_t)seed_words : 1);
  model.mcg = (padded[0] + ((uint64_t)padded[1] << 32)) & MCG_MASK;
  if (model.mcg == 0) model.mcg = 1;
  memcpy(model.key, padded, sizeof model.key);
  memcpy(model.counter, padded + 2, sizeof model.counter);
  return model;
}

static uint32_t next_of_twister(struct model *model) {
  uint32_t *words = model->twister;
  for (int i = 0; model->position == 624 && i < 624; i++) {
    uint32_t pair = (words[i] & 0x80000000) | (words[(i + 1) % 624] & 0x7fffffff);
    words[i] = words[(i + 397) % 624] ^ (pair >> 1) ^ (pair % 2 ? 0x9908b0df : 0);
  }
  model->position %= 624;
  uint32_t word = words[model->position++];
  word ^= word >> 11;
  word ^= word << 7 & 0x9d2c5680;
  word ^= word << 15 & 0xefc60000;
  return word ^ word >> 18;
}

static uint32_t next_of_philox(struct model *model) {
  philox4x32_ctr_t counter;
  memcpy(counter.v, model->counter, sizeof counter.v);
  philox4x32_key_t key = {{model->key[0], model->key[1]}};
  uint32_t word = philox4x32_R(10, counter, key).v[model->position];
  model->position = (model->position + 1) % 4;
  for (int i = 0; model->position == 0 && i < 4 && ++model->counter[i] == 0; i++) {
  }
  return word;
}

static uint32_t next_word(struct model *model) {
  if (model->engine == ANYDEV_RNG_MT19937) return next_of_twister(model);
  if (model->engine == ANYDEV_RNG_PHILOX4X32_10) return next_of_philox(model);
  uint32_t word = (uint32_t)(model->mcg >> 27);
  model->mcg = model->mcg * 302875106592253 & MCG_MASK;
  return word;
}

void model_skip(struct model *model, uint64_t words) {
  while (words--) {
    next_word(model);
  }
}

static double next_uniform_f64(struct model *model, double low, double high) {
  double state = (double)model->mcg;
  uint32_t word = next_word(model);
  double value = word * 0x1p-32 * (high - low) + low;
  if (model->engine == ANYDEV_RNG_MCG59) value = state * 0x1p-59 * (high - low) + low;
  if (model->engine == ANYDEV_RNG_PHILOX4X32_10) {
    value = (int32_t)word * 0x1p-32 * (high - low) + (low + high) / 2;
  }
  return value;
}

static float next_uniform_f32(struct model *model, float low, float high) {
  if (model->engine == ANYDEV_RNG_MT19937) return (float)next_uniform_f64(model, low, high);
  float state = (float)model->mcg;
  uint32_t word = next_word(model);
  if (model->engine == ANYDEV_RNG_MCG59) return state * 0x1p-59F * (high - low) + low;
  return (float)(int32_t)word * 0x1p-32F * (high - low) + (low + high) / 2;
}

// Newton's method on the logarithm of the nearer tail, which converges from anywhere.
static double normal_of(uint32_t word) {
  double tail = ((word >> 31 ? ~word : word) + 0.5) * 0x1p-32;
  double z = sqrt(-2 * log(2 * tail));
  for (int i = 0; i < 6; i++) {
    double reached = erfc(z / M_SQRT2) / 2;
    z += log(reached / tail) * reached * sqrt(2 * M_PI) * exp(z * z / 2);
  }
  return word >> 31 ? z : -z;
}

double model_next(struct model *model, struct draw draw) {
  if (draw.kind == WORDS) return next_word(model);
  if (draw.kind == NORMALS) return normal_of(next_word(model)) * draw.second + draw.first;
  double value = draw.is_double ? next_uniform_f64(model, draw.first, draw.second)
                                : next_uniform_f32(model, (float)draw.first, (float)draw.second);
  double most = draw.is_double ? nextafter(draw.second, -INFINITY)
                               : nextafterf((float)draw.second, -INFINITY);
  return fmin(fmax(value, draw.first), most);
}

double value_at(const void *values, size_t index, struct draw draw) {
  if (draw.kind == WORDS) return ((const uint32_t *)values)[index];
  return draw.is_double ? ((const double *)values)[index] : ((const float *)values)[index];
}

const char *model_compare(struct model *model, struct draw draw, const void *values, size_t count) {
  double tolerance = 0;
  if (draw.kind == NORMALS) {
    tolerance = draw.is_double ? 1e-13 * draw.second + 0x1p-52 * fabs(draw.first)
                               : 4e-6 * draw.second + 0x1p-23 * fabs(draw.first);
  }
  for (size_t i = 0; i < count; i++) {
    double expected = model_next(model, draw);
    double actual = value_at(values, i, draw);
    if (fabs(actual - expected) <= tolerance) continue;
    static char text[256];
    snprintf(text, sizeof text,
             "engine %d, kind %d of %zu bytes (%g, %g): value %zu of %zu is %a, not %a",
             model->engine, draw.kind, draw_size(draw), draw.first, draw.second, i, count, actual,
             expected);
    return text;
  }
  return NULL;
}

anydev_status submit_draw(anydev_queue *queue, anydev_rng *rng, struct draw draw, void *out,
                          size_t count) {
  if (draw.kind == WORDS) return anydev_rng_bits(queue, rng, out, count);
  if (draw.is_double) {
    return (draw.kind == NORMALS ? anydev_rng_normal_f64 : anydev_rng_uniform_f64)(
        queue, rng, out, count, draw.first, draw.second);
  }
  return (draw.kind == NORMALS ? anydev_rng_normal_f32 : anydev_rng_uniform_f32)(
      queue, rng, out, count, (float)draw.first, (float)draw.second);
}
