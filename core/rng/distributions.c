// The calls that ask for values, and the checks on their parameters.
#include <float.h>

#include "base/os/float_mode.h"
#include "core/common/error.h"
#include "core/device/current.h"
#include "core/queue/queue.h"
#include "core/rng/engine.h"
#include "core/rng/generate.h"
#include "core/rng/mapping.h"

// The two parameters stay in their own type until the application's floating-point mode is out of
// the way, since it may take a tiny one for zero.
struct request {
  const char *function;
  enum output output; // UNIFORM_F32 for any range
  union {
    float f32;
    double f64;
  } first, second; // low and high, or the mean and the deviation
};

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

static anydev_status map(const struct request *request, enum engine engine, struct order *order) {
  const char *function = request->function;
  if (request->output == UNIFORM_F32) {
    TRY(check_range(function, request->first.f32, request->second.f32, FLT_MAX));
    order->output = uniform_output_f32(request->first.f32, request->second.f32);
    order->mapping = uniform_mapping_f32(engine, request->first.f32, request->second.f32);
  } else if (request->output == UNIFORM_F64) {
    TRY(check_range(function, request->first.f64, request->second.f64, DBL_MAX));
    order->mapping = uniform_mapping_f64(engine, request->first.f64, request->second.f64);
  } else if (request->output == NORMAL_F32) {
    TRY(check_normal(function, request->first.f32, request->second.f32, FLT_MAX));
    order->mapping.offset_f32 = request->first.f32;
    order->mapping.scale_f32 = request->second.f32;
  } else if (request->output == NORMAL_F64) {
    TRY(check_normal(function, request->first.f64, request->second.f64, DBL_MAX));
    order->mapping.offset = request->first.f64;
    order->mapping.scale = request->second.f64;
  }
  return ANYDEV_OK;
}

__attribute__((noinline)) static anydev_status map_and_generate(anydev_queue *queue,
                                                                anydev_rng *rng,
                                                                const struct request *request,
                                                                struct order *order) {
  TRY(map(request, rng->stream.engine, order));
  return rng_generate(request->function, queue, rng, order);
}

static anydev_status draw(anydev_queue *queue, anydev_rng *rng, void *out, size_t count,
                          struct request request) {
  if (!queue || !rng) return fail_null_handle(request.function, queue ? "rng" : "queue");
  // A replay would repeat the numbers.
  TRY(queue_require_running(queue, request.function));
  struct order order = {request.output, .out = out, .count = count};
  struct float_mode saved = float_mode_reset();
  anydev_status status = map_and_generate(queue, rng, &request, &order);
  float_mode_restore(saved);
  return status;
}

anydev_status anydev_rng_bits(anydev_queue *queue, anydev_rng *rng, uint32_t *out, size_t count) {
  return draw(queue, rng, out, count, (struct request){__func__, .output = BITS});
}

anydev_status anydev_rng_uniform_f32(anydev_queue *queue, anydev_rng *rng, float *out, size_t count,
                                     float low, float high) {
  return draw(queue, rng, out, count,
              (struct request){__func__, UNIFORM_F32, {.f32 = low}, {.f32 = high}});
}

anydev_status anydev_rng_uniform_f64(anydev_queue *queue, anydev_rng *rng, double *out,
                                     size_t count, double low, double high) {
  return draw(queue, rng, out, count,
              (struct request){__func__, UNIFORM_F64, {.f64 = low}, {.f64 = high}});
}

anydev_status anydev_rng_normal_f32(anydev_queue *queue, anydev_rng *rng, float *out, size_t count,
                                    float mean, float deviation) {
  return draw(queue, rng, out, count,
              (struct request){__func__, NORMAL_F32, {.f32 = mean}, {.f32 = deviation}});
}

anydev_status anydev_rng_normal_f64(anydev_queue *queue, anydev_rng *rng, double *out, size_t count,
                                    double mean, double deviation) {
  return draw(queue, rng, out, count,
              (struct request){__func__, NORMAL_F64, {.f64 = mean}, {.f64 = deviation}});
}
