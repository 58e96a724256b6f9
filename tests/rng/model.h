// The engines written plainly, one value at a time, with no code from the library. Philox is
// Random123's.
#pragma once

#include <anydev/rng.h>
#include <stdbool.h>

struct model {
  anydev_rng_engine engine;
  uint32_t twister[624];
  int position; // in the twister's words, or in Philox's block
  uint64_t mcg;
  uint32_t key[2], counter[4];
};

struct model model_of(anydev_rng_engine engine, const uint32_t *seed, size_t seed_words);
void model_skip(struct model *model, uint64_t words); // by stepping

// What is asked of an engine. `first` and `second` are its range, or its mean and deviation.
struct draw {
  enum { WORDS, UNIFORMS, NORMALS } kind;
  bool is_double;
  double first, second;
};

static inline size_t draw_size(struct draw draw) {
  return draw.is_double ? sizeof(double) : sizeof(float);
}

// The next value. A normal one is exact, and not rounded to its type.
double model_next(struct model *model, struct draw draw);

double value_at(const void *values, size_t index, struct draw draw);

// Compares with the model's next values: exactly, or for normals to the documented tolerance.
// Returns NULL, or a description of the first that differs.
const char *model_compare(struct model *model, struct draw draw, const void *values, size_t count);

anydev_status submit_draw(anydev_queue *queue, anydev_rng *rng, struct draw draw, void *out,
                          size_t count);

// Every kind of value, with ranges that are wide, narrow, lopsided and across zero.
extern const struct draw all_draws[];
extern const size_t draw_count;
