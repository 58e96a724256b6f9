// Every way to write an image, against the model.
#include <limits.h>
#include <math.h>
#include <string.h>

#include "sampling.h"

enum { MAX_PIXELS = 300, STRAY_COUNT = 40, MAX_PIXEL_BYTES = 16 };

struct writing {
  anydev_kernel *kernel;
  union quad *points, *colours; // shared
  const struct subject *subject;
  enum function function;
};

// ---- What is written

// These test saturation, ties, and the ends of a half's range. A half holds all of the first kind.
static float random_real(const struct writing *writing) {
  static const float in_half[] = {0, 1, -1, 0.5F, -0.5F, 2, -2, 65504, 0x1p-14F};
  static const float beyond[] = {2.5F / 255, 0.5F / 127, 1 + 0x1p-11F, 1 + 0x3p-11F, -1.005F};
  static const float odd[] = {NAN, INFINITY, -INFINITY, 1e30F, -1e30F, 65520, 0x3p-25F};
  unsigned kind = random_word() % 8;
  if (kind == 0) return in_half[random_word() % COUNT_OF(in_half)];
  if (writing->function == FUNCTION_H) return floorf(random_between(-1200, 1200)) / 1024;
  if (kind == 1) return beyond[random_word() % COUNT_OF(beyond)];
  if (kind == 2 && is_ours(writing->subject->fixture)) return odd[random_word() % COUNT_OF(odd)];
  return random_between(-1.1F, 1.1F);
}

static union quad random_colour(const struct writing *writing) {
  union quad colour;
  for (int i = 0; i < 4; i++) {
    uint32_t size = random_word();
    size >>= random_word() % 32;
    colour.naturals[i] = random_word() % 4 ? size : ~size;
    if (writing->function == FUNCTION_F || writing->function == FUNCTION_H) {
      colour.reals[i] = random_real(writing);
    }
  }
  return colour;
}

static union quad point_of(const struct picture *picture, size_t pixel) {
  size_t row = pixel / picture->desc.width;
  return (union quad){.integers = {(int32_t)(pixel % picture->desc.width),
                                   (int32_t)(row % picture->desc.height),
                                   (int32_t)(row / picture->desc.height)}};
}

// It is outside along one dimension, and is so near or far that its offset might wrap round.
static union quad stray_point(const struct picture *picture) {
  union quad point = point_of(picture, random_word() % pixel_count(picture));
  uint32_t dimensions = picture->desc.depth > 1 ? 3 : picture->desc.height > 1 ? 2 : 1;
  int dimension = (int)(random_word() % dimensions);
  const int32_t outside[] = {-1, size_along(picture, dimension), INT_MAX, INT_MIN, 1 << 28};
  point.integers[dimension] = outside[random_word() % COUNT_OF(outside)];
  return point;
}

// ---- What must be stored

static double round_to_half(double value) {
  if (!isfinite(value) || value == 0) return value;
  double step = ldexp(1, larger(ilogb(value), -14) - 10);
  return fabs(value) >= 65520 ? value * INFINITY : rint(value / step) * step;
}

// We round to even. A driver may be 0.6 off for an integer, and may round a half towards zero.
static bool is_stored_rightly(const struct subject *subject, double actual, double unrounded) {
  anydev_channel_type type = subject->picture.desc.channel_type;
  if (isnan(unrounded)) return isnan(actual);
  if (type == ANYDEV_CHANNEL_FLOAT) return actual == unrounded;
  bool is_half = type == ANYDEV_CHANNEL_HALF;
  if (actual == (is_half ? round_to_half(unrounded) : rint(unrounded))) return true;
  if (is_ours(subject->fixture)) return false;
  bool is_snorm = type == ANYDEV_CHANNEL_SNORM8 || type == ANYDEV_CHANNEL_SNORM16;
  double minus_one = 1 - ldexp(1, (int)channel_bytes(type) * 8 - 1); // as is the number below it
  if (is_snorm && unrounded < minus_one && actual == minus_one) return true;
  return fabs(actual - unrounded) <= (is_half ? 0x1p-10 * fmax(fabs(unrounded), 0x1p-4) : 0.6);
}

static void check_pixel(const struct writing *writing, const struct picture *result, size_t pixel) {
  struct colour colour;
  for (int i = 0; i < 4; i++) {
    colour.rgba[i] = number_in(&writing->colours[pixel], family_of(result->desc.channel_type), i);
  }
  size_t channels = channel_count(result->desc.channel_order);
  for (size_t i = 0; i < channels; i++) {
    double actual = stored_channel(result, pixel * channels + i);
    double unrounded = written_channel(result, colour, i);
    if (is_stored_rightly(writing->subject, actual, unrounded)) continue;
    if (is_known_fault(writing->subject, 0, (int)i)) continue;
    end_case(FAILED, "%s, function %d: channel %zu of pixel %zu is %.10g, from %.10g",
             writing->subject->name, writing->function, i, pixel, actual, unrounded);
  }
}

// Every pixel is written once. Ours is then also given points outside, which must change nothing.
static void check_writing(struct writing *writing, enum function function, bool is_along_y) {
  const struct subject *subject = writing->subject;
  const struct fixture *fixture = subject->fixture;
  writing->function = function;
  size_t pixels = pixel_count(&subject->picture);
  size_t count = pixels + (is_ours(fixture) ? STRAY_COUNT : 0);
  EXPECT(pixels <= MAX_PIXELS);
  for (size_t i = 0; i < count; i++) {
    writing->points[i] =
        i < pixels ? point_of(&subject->picture, i) : stray_point(&subject->picture);
    writing->colours[i] = random_colour(writing);
  }
  RUN(fixture, writing->kernel, line_of(count, is_along_y), ANYDEV_IMAGE(subject->image),
      INT(function), PTR(writing->points), PTR(writing->colours));
  unsigned char bytes[MAX_PIXELS * MAX_PIXEL_BYTES];
  EXPECT_OK(anydev_image_read(fixture->queue, subject->image, NULL, bytes, 0, 0));
  for (size_t i = 0; i < pixels; i++) {
    check_pixel(writing, &(struct picture){subject->picture.desc, bytes}, i);
  }
}

static void check_format(struct subject *subject, void *context) {
  struct writing *writing = context;
  writing->subject = subject;
  enum family family = family_of(subject->picture.desc.channel_type);
  check_writing(writing, (enum function)family, false);
  if (!is_ours(subject->fixture)) return;
  check_writing(writing, (enum function)family, true);
  if (family == REALS) check_writing(writing, FUNCTION_H, false);
}

void check_writes(struct fixture *fixture, anydev_image_type type) {
  size_t bytes = (MAX_PIXELS + STRAY_COUNT) * sizeof(union quad);
  struct writing writing = {.kernel = probe_for(fixture, "write", type),
                            .points = new_zeros(fixture, bytes),
                            .colours = new_zeros(fixture, bytes)};
  for_each_format(fixture, type, ANYDEV_IMAGE_WRITE_ONLY, check_format, &writing);
}
