// The random-number engines.
#include <anydev/rng.h>

#include "cli/bench/give_up.h"
#include "cli/bench/inputs.h"
#include "cli/bench/tested_device.h"

enum { TAIL = 1024, KNOWN_INDEX = 2 };

struct draw {
  anydev_rng *rng;
  float *out;
  size_t count;
};

static void draw_floats(void *context, size_t repeats) {
  const struct draw *draw = context;
  while (repeats--) {
    must(anydev_rng_uniform_f32(tested.queue, draw->rng, draw->out, draw->count, 0, 1));
  }
  must(anydev_queue_sync(tested.queue));
}

// Draws from the seed {1}, after skipping `start` values.
static void draw_afresh(struct draw draw, size_t start) {
  must(anydev_fill(tested.queue, draw.out, &(float){POISON}, sizeof(float),
                   draw.count * sizeof(float)));
  must(anydev_rng_seed(draw.rng, &(uint32_t){1}, 1));
  must(anydev_rng_skip(draw.rng, start));
  draw_floats(&draw, 1);
}

// An early value must be the known one, and the last must be those that skipping leads to.
static void check_stream(struct draw draw, float known) {
  float early;
  float drawn[TAIL];
  float skipped_to[TAIL];
  draw_afresh(draw, 0);
  must(anydev_copy(tested.queue, &early, draw.out + KNOWN_INDEX, sizeof early));
  must(anydev_copy(tested.queue, drawn, draw.out + draw.count - TAIL, sizeof drawn));
  if (early != known) {
    give_up("wrong result from anydev: value %d is %a", KNOWN_INDEX, (double)early);
  }
  draw_afresh((struct draw){draw.rng, draw.out, TAIL}, draw.count - TAIL);
  must(anydev_copy(tested.queue, skipped_to, draw.out, sizeof skipped_to));
  for (size_t i = 0; i < TAIL; i++) {
    if (drawn[i] == skipped_to[i] && drawn[i] != POISON) continue;
    give_up("wrong result from anydev: value %zu is %a, but %a after a skip", draw.count - TAIL + i,
            (double)drawn[i], (double)skipped_to[i]);
  }
}

static void race_engine(anydev_rng_engine engine, float known) {
  struct draw draw = {.count = large_array_size() / sizeof(float)};
  draw.out = tested.apis[0]->calls->alloc(tested.apis[0], draw.count * sizeof(float));
  must(anydev_rng_create(tested.device, engine, NULL, 0, &draw.rng));
  record_race(&(struct race){.amount = (double)draw.count,
                             .unit = "values",
                             .contenders = {{"anydev", draw_floats, .context = &draw}}});
  check_stream(draw, known);
  must(anydev_rng_destroy(draw.rng));
  must(anydev_free(draw.out));
}

// The known values are MKL's.

static void measure_mt19937(void) {
  race_engine(ANYDEV_RNG_MT19937, 0x1.b1e2d6p-1F);
}

static void measure_mcg59(void) {
  race_engine(ANYDEV_RNG_MCG59, 0x1.971a8p-1F);
}

static void measure_philox(void) {
  race_engine(ANYDEV_RNG_PHILOX4X32_10, 0x1.5f223p-4F);
}

const struct work rng_works[] = {
    {"rng-mt19937", "uniform floats from MT19937", measure_mt19937},
    {"rng-mcg59", "uniform floats from MCG59", measure_mcg59},
    {"rng-philox", "uniform floats from Philox4x32-10", measure_philox},
    {0},
};
