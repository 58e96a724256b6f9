// Image kernels on a device that samples in software, and on opencl:0, whose results must agree.
//
//   images SOURCE_FOLDER DEVICE PEER_NAME SIDE
#include <anydev/image.h>
#include <limits.h>
#include <math.h>
#include <stdint.h>

#include "base/macros.h"
#include "cli/bench/inputs.h"
#include "peer.h"

static const char *const kernel_names[] = {"dim", "blur", "turn"};

// On CUDA, the code for the first three is in line.
static const struct format {
  const char *name;
  anydev_channel_order order;
  anydev_channel_type type;
  size_t channels, channel_bytes;
} formats[] = {
    {"rgba-float", ANYDEV_CHANNELS_RGBA, ANYDEV_CHANNEL_FLOAT, 4, 4},
    {"r-float", ANYDEV_CHANNELS_R, ANYDEV_CHANNEL_FLOAT, 1, 4},
    {"rgba-unorm8", ANYDEV_CHANNELS_RGBA, ANYDEV_CHANNEL_UNORM8, 4, 1},
    {"rgba-unorm16", ANYDEV_CHANNELS_RGBA, ANYDEV_CHANNEL_UNORM16, 4, 2},
};

struct side {
  const char *name;
  anydev_device *device;
  anydev_program *program;
  anydev_kernel *kernel;
  anydev_image *in, *out;
};

static size_t width; // and height

static void open_side(struct side *side, const char *selector, const char *folder) {
  static const char source[] = "#include \"benchmarks/images.cl\"";
  char options[PATH_MAX];
  snprintf(options, sizeof options, "-I %s", folder);
  MUST(anydev_device_find(selector, &side->device));
  MUST(anydev_program_create(side->device, ANYDEV_FORMAT_OPENCL_C, source, sizeof source - 1,
                             options, &side->program));
}

static void run(void *context, size_t repeats) {
  const struct side *side = context;
  anydev_queue *queue = anydev_default_queue(side->device);
  anydev_range range = {2, {width, width}, {32, 8}};
  anydev_arg args[] = {ANYDEV_IMAGE(side->in), ANYDEV_IMAGE(side->out)};
  while (repeats--) {
    MUST(anydev_launch(queue, side->kernel, &range, args, COUNT_OF(args)));
  }
  MUST(anydev_queue_sync(queue));
}

// ---- Pixels

static size_t channel_count(const struct format *format) {
  return width * width * format->channels;
}

static void *new_pixels(const struct format *format) {
  void *pixels = malloc(channel_count(format) * format->channel_bytes);
  REQUIRE(pixels);
  return pixels;
}

static void *random_pixels(const struct format *format) {
  uint32_t *words = new_pixels(format);
  for (size_t i = 0; i < channel_count(format) * format->channel_bytes / sizeof *words; i++) {
    words[i] = scramble(scramble(i));
    if (format->type == ANYDEV_CHANNEL_FLOAT) ((float *)words)[i] = (float)words[i] * 0x1p-32F;
  }
  return words;
}

// From 0 to 1.
static float channel_at(const struct format *format, const void *pixels, size_t i) {
  if (format->channel_bytes == 1) return (float)((const uint8_t *)pixels)[i] / UINT8_MAX;
  if (format->channel_bytes == 2) return (float)((const uint16_t *)pixels)[i] / UINT16_MAX;
  return ((const float *)pixels)[i];
}

// A GPU's filter keeps only 8 bits of each weight.
static void compare_results(struct side sides[2], const struct format *format) {
  void *results[2];
  for (size_t i = 0; i < 2; i++) {
    run(&sides[i], 1);
    results[i] = new_pixels(format);
    MUST(anydev_image_read(anydev_default_queue(sides[i].device), sides[i].out, NULL, results[i], 0,
                           0));
  }
  for (size_t i = 0; i < channel_count(format); i++) {
    float gap = channel_at(format, results[0], i) - channel_at(format, results[1], i);
    require_that(fabsf(gap) < 4.0F / 256, "the results agree");
  }
  free(results[0]);
  free(results[1]);
}

// ---- Races

static void race_kernel(struct side sides[2], const struct format *format, const char *name) {
  char work[64];
  snprintf(work, sizeof work, "image-%s-%s", name, format->name);
  struct race race = {.work = work, .device = anydev_device_get_info(sides[0].device)->id};
  for (size_t i = 0; i < 2; i++) {
    MUST(anydev_kernel_get(sides[i].program, name, &sides[i].kernel));
    race.contenders[i] = (struct contender){sides[i].name, run, &sides[i], let_workers_park};
  }
  compare_results(sides, format);
  race_and_print(&race);
}

static void race_format(struct side sides[2], const struct format *format) {
  anydev_image_desc desc = {sizeof desc,  ANYDEV_IMAGE_2D, format->order,
                            format->type, width,           width};
  void *pixels = random_pixels(format);
  for (struct side *side = sides; side < sides + 2; side++) {
    MUST(anydev_image_create(side->device, &desc, &side->in));
    MUST(anydev_image_create(side->device, &desc, &side->out));
    MUST(anydev_image_write(anydev_default_queue(side->device), side->in, NULL, pixels, 0, 0));
  }
  free(pixels);
  for (size_t i = 0; i < COUNT_OF(kernel_names); i++) {
    race_kernel(sides, format, kernel_names[i]);
  }
  for (struct side *side = sides; side < sides + 2; side++) {
    MUST(anydev_image_destroy(side->in));
    MUST(anydev_image_destroy(side->out));
  }
}

int main(int argc, char **argv) {
  require_that(argc == 5, "usage: images SOURCE_FOLDER DEVICE PEER_NAME SIDE");
  width = strtoul(argv[4], NULL, 10);
  struct side sides[2] = {{"anydev"}, {argv[3]}};
  open_side(&sides[0], argv[2], argv[1]);
  open_side(&sides[1], "opencl:0", argv[1]);
  for (size_t i = 0; i < COUNT_OF(formats); i++) {
    race_format(sides, &formats[i]);
  }
  return EXIT_SUCCESS;
}
