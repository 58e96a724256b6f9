// The calls that ask for values, and the checks on their parameters.
#include <float.h>

#include "rng/mapping.h"
#include "rng/rng.h"

static anydev_status check_handles(const char *function, const anydev_queue *queue,
                                   const anydev_rng *rng) {
  return queue && rng ? ANYDEV_OK : fail_null_in_rng(function, queue ? "rng" : "queue");
}

// In both checks, `largest` is that of the type, and a NaN fails every comparison.
static anydev_status check_range(const char *function, double low, double high, double largest) {
  if (low < high && high - low <= largest) return ANYDEV_OK;
  return fail(ANYDEV_ERROR_INVALID_ARGUMENT,
              "%s: [%g, %g) is no range: low must be below high, and their difference finite",
              function, low, high);
}

static anydev_status check_normal(const char *function, double mean, double deviation,
                                  double largest) {
  if (deviation > 0 && __builtin_fabs(mean) + NORMAL_MOST * deviation <= largest) return ANYDEV_OK;
  return fail(ANYDEV_ERROR_INVALID_ARGUMENT,
              "%s: the mean is %g and the deviation %g; the deviation must be above 0, and all "
              "within %g deviations of the mean finite",
              function, mean, deviation, NORMAL_MOST);
}

anydev_status anydev_rng_bits(anydev_queue *queue, anydev_rng *rng, uint32_t *out, size_t count) {
  TRY(check_handles(__func__, queue, rng));
  return rng_generate(__func__, queue, rng, &(struct order){BITS, .out = out, .count = count});
}

anydev_status anydev_rng_uniform_f32(anydev_queue *queue, anydev_rng *rng, float *out, size_t count,
                                     float low, float high) {
  TRY(check_handles(__func__, queue, rng));
  TRY(check_range(__func__, low, high, FLT_MAX));
  struct mapping mapping = uniform_mapping_f32(rng->stream.engine, low, high);
  return rng_generate(__func__, queue, rng,
                      &(struct order){uniform_output_f32(low, high), mapping, out, count});
}

anydev_status anydev_rng_uniform_f64(anydev_queue *queue, anydev_rng *rng, double *out,
                                     size_t count, double low, double high) {
  TRY(check_handles(__func__, queue, rng));
  TRY(check_range(__func__, low, high, DBL_MAX));
  struct mapping mapping = uniform_mapping_f64(rng->stream.engine, low, high);
  return rng_generate(__func__, queue, rng, &(struct order){UNIFORM_F64, mapping, out, count});
}

anydev_status anydev_rng_normal_f32(anydev_queue *queue, anydev_rng *rng, float *out, size_t count,
                                    float mean, float deviation) {
  TRY(check_handles(__func__, queue, rng));
  TRY(check_normal(__func__, mean, deviation, FLT_MAX));
  struct mapping mapping = {.scale_f32 = deviation, .offset_f32 = mean};
  return rng_generate(__func__, queue, rng, &(struct order){NORMAL_F32, mapping, out, count});
}

anydev_status anydev_rng_normal_f64(anydev_queue *queue, anydev_rng *rng, double *out, size_t count,
                                    double mean, double deviation) {
  TRY(check_handles(__func__, queue, rng));
  TRY(check_normal(__func__, mean, deviation, DBL_MAX));
  struct mapping mapping = {.scale = deviation, .offset = mean};
  return rng_generate(__func__, queue, rng, &(struct order){NORMAL_F64, mapping, out, count});
}
