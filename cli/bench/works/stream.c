// The bandwidth of the device's own memory.
#include "cli/bench/inputs.h"
#include "cli/bench/job.h"
#include "cli/bench/tested_device.h"

enum { FILLING = 1234567 }; // as a float, its bytes all differ

static const struct source triad = {
    "triad",
    .cuda_c =
        "extern \"C\" __global__ void triad(float *a, const float *b, const float *c, unsigned s) "
        "{\n"
        "  size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;\n"
        "  a[i] = b[i] + s * c[i];\n"
        "}\n",
};

static float triad_at(size_t index) {
  return input_at(0, index) + 3 * input_at(1, index);
}

static void measure_triad(void) {
  if (!needs_kernels()) return;
  size_t count = large_array_size() / sizeof(float);
  race_recipe((struct recipe){.output_count = count,
                              .input_count = count,
                              .inputs = 2,
                              .source = &triad,
                              .range = anydev_range_1d(count),
                              .value = 3,
                              .amount = 3.0 * (double)count * sizeof(float),
                              .unit = "bytes",
                              .step = job_launch,
                              .expected = triad_at});
}

static void measure_copy(void) {
  struct recipe recipe = recipe_for_moving(job_copy, 1);
  recipe.amount *= 2; // read and written, as for the triad
  race_recipe(recipe);
}

static float filled_at(size_t index) {
  (void)index;
  return FILLING;
}

static void measure_fill(void) {
  struct recipe recipe = recipe_for_moving(job_fill, 0);
  recipe.input_count = 0;
  recipe.value = FILLING;
  recipe.expected = filled_at;
  race_recipe(recipe);
}

const struct work stream_works[] = {
    {"stream-triad", "a = b + 3c", measure_triad},
    {"stream-copy", "copy within the device", measure_copy},
    {"stream-fill", "fill with a 4-byte pattern", measure_fill},
    {0},
};
