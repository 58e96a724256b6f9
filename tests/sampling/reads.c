// Every way to read an image, against the model.
#include <float.h>
#include <limits.h>
#include <math.h>

#include "sampling.h"

enum { POINT_COUNT = 99, RUN_LENGTH = 32, WILD_COUNT = 16 };
enum {
  REPEATS = ANYDEV_SAMPLER_REPEAT | ANYDEV_SAMPLER_MIRRORED_REPEAT,
  ADDRESS_MODES = ANYDEV_SAMPLER_CLAMP_TO_EDGE | ANYDEV_SAMPLER_CLAMP | REPEATS,
};

struct reading {
  anydev_kernel *kernel;
  union quad *points, *colours; // shared
  const struct subject *subject;
  enum function function;
  enum coordinates coordinates;
  unsigned sampler;
};

// ---- Points

// The first points run along a row, and past both its ends. Ours is also tried right on the edges
// between pixels, and outside the image with no address mode.
static float choose_coordinate(const struct reading *reading, int point, int dimension) {
  const struct picture *picture = &reading->subject->picture;
  float size = (float)size_along(picture, dimension);
  float u = floorf(random_between(-2 * size, 3 * size) * 4) / 4;
  if (point % 2) u = floorf(random_between(-1, size + 1) * 4) / 4;
  if (point < RUN_LENGTH) u = dimension ? size - 0.75F : (float)point - 4.5F;
  if (!is_ours(reading->subject->fixture)) {
    u += 0.125F;
    if (!(reading->sampler & ADDRESS_MODES))
      u = fminf(fmaxf(u, 0.625F), fmaxf(size - 0.625F, 0.625F));
  }
  bool is_layer = dimension >= axes_of(picture->desc.type);
  return reading->sampler & ANYDEV_SAMPLER_NORMALIZED && !is_layer ? u / size : u;
}

static bool is_wild(const struct reading *reading, int point) {
  return is_ours(reading->subject->fixture) && point >= RUN_LENGTH &&
         point < RUN_LENGTH + WILD_COUNT;
}

static void choose_point(const struct reading *reading, int index) {
  static const float reals[] = {NAN,      INFINITY, -INFINITY, FLT_MAX,
                                -FLT_MAX, 0x1p31F,  -0x1p32F,  -1e-30F};
  static const int32_t integers[] = {INT_MAX, INT_MIN, 1 << 28, -(1 << 28), INT_MAX - 7, 1 << 16};
  union quad *point = &reading->points[index];
  *point = (union quad){{0}};
  for (int i = 0; i < 3; i++) {
    float u = choose_coordinate(reading, index, i);
    bool strays = is_wild(reading, index) && random_word() % 2;
    if (reading->coordinates == SAMPLED_FLOATS) {
      point->reals[i] = strays ? reals[random_word() % COUNT_OF(reals)] : u;
    } else {
      point->integers[i] = strays ? integers[random_word() % COUNT_OF(integers)] : (int)floorf(u);
    }
  }
}

// ---- Results

// OpenCL sets no bound for the linear filter. A GPU keeps 8 bits of the weight along each axis, and
// two pixels may differ by 2.
static double tolerance(const struct reading *reading, double expected) {
  anydev_channel_type type = reading->subject->picture.desc.channel_type;
  double rounding = reading->function == FUNCTION_H ? 0x1p-10 * fmax(fabs(expected), 0x1p-14) : 0;
  if (reading->sampler & ANYDEV_SAMPLER_LINEAR) {
    return rounding + (is_ours(reading->subject->fixture) ? 4 * FLT_EPSILON : 6.0 / 256);
  }
  bool is_exact = type > ANYDEV_CHANNEL_SNORM16 || expected == trunc(expected);
  return rounding + (is_exact ? 0 : 1.5 * ldexp(FLT_EPSILON, ilogb(expected)));
}

static void check_point(const struct reading *reading, int index) {
  const struct subject *subject = reading->subject;
  const union quad *given = &reading->points[index];
  float point[4];
  bool is_defined = true;
  for (int i = 0; i < 4; i++) {
    point[i] = reading->coordinates == SAMPLED_FLOATS ? given->reals[i] : (float)given->integers[i];
    is_defined &= fabsf(point[i]) < FLT_MAX;
  }
  struct colour expected = {{0}};
  if (is_defined) expected = sample(&subject->picture, reading->sampler, point);
  enum family family = family_of(subject->picture.desc.channel_type);
  for (int i = 0; i < 4; i++) {
    double actual = number_in(&reading->colours[index], family, i);
    double allowed = family == REALS ? 1.001 : INFINITY; // any blend of the image's own pixels
    if (is_defined) allowed = tolerance(reading, expected.rgba[i]);
    if (fabs(actual - expected.rgba[i]) <= allowed) continue;
    if (is_known_fault(subject, reading->sampler, i)) continue;
    end_case(FAILED,
             "%s, function %d, coordinates %d, sampler %#x: channel %d at (%.9g, %.9g, %.9g) is "
             "%.10g, not %.10g",
             subject->name, reading->function, reading->coordinates, reading->sampler, i, point[0],
             point[1], point[2], actual, expected.rgba[i]);
  }
}

static void check_reading(struct reading *reading, enum coordinates coordinates, unsigned sampler) {
  const struct fixture *fixture = reading->subject->fixture;
  reading->coordinates = coordinates;
  reading->sampler = sampler;
  for (int i = 0; i < POINT_COUNT; i++) {
    choose_point(reading, i);
  }
  bool is_along_y = is_ours(fixture) && random_word() % 4 == 0;
  RUN(fixture, reading->kernel, line_of(POINT_COUNT, is_along_y),
      ANYDEV_IMAGE(reading->subject->image), ANYDEV_SAMPLER(sampler), INT(reading->function),
      INT(coordinates), PTR(reading->points), PTR(reading->colours));
  for (int i = 0; i < POINT_COUNT; i++) {
    check_point(reading, i);
  }
}

// With each sampler for which OpenCL defines the result.
static void check_function(struct reading *reading, enum function function) {
  static const unsigned modes[] = {0, ANYDEV_SAMPLER_CLAMP_TO_EDGE, ANYDEV_SAMPLER_CLAMP,
                                   ANYDEV_SAMPLER_REPEAT, ANYDEV_SAMPLER_MIRRORED_REPEAT};
  reading->function = function;
  check_reading(reading, PLAIN_INTS, 0);
  if (reading->subject->picture.desc.type == ANYDEV_IMAGE_1D_BUFFER) return;
  bool may_blend = function == FUNCTION_F || function == FUNCTION_H;
  for (size_t i = 0; i < COUNT_OF(modes); i++) {
    for (unsigned filter = 0; filter <= (may_blend ? ANYDEV_SAMPLER_LINEAR : 0); filter++) {
      check_reading(reading, SAMPLED_FLOATS, modes[i] | filter | ANYDEV_SAMPLER_NORMALIZED);
      if (!(modes[i] & REPEATS)) check_reading(reading, SAMPLED_FLOATS, modes[i] | filter);
    }
    if (!(modes[i] & REPEATS)) check_reading(reading, SAMPLED_INTS, modes[i]);
  }
}

static void check_format(struct subject *subject, void *context) {
  struct reading *reading = context;
  reading->subject = subject;
  enum family family = family_of(subject->picture.desc.channel_type);
  check_function(reading, (enum function)family);
  if (family == REALS && is_ours(subject->fixture)) check_function(reading, FUNCTION_H);
}

void check_reads(struct fixture *fixture, anydev_image_type type) {
  struct reading reading = {.kernel = probe_for(fixture, "read", type),
                            .points = new_zeros(fixture, POINT_COUNT * sizeof(union quad)),
                            .colours = new_zeros(fixture, POINT_COUNT * sizeof(union quad))};
  for_each_format(fixture, type, ANYDEV_IMAGE_READ_ONLY, check_format, &reading);
}
