// A stored bundle's kernels must still understand the images and samplers that they are given.
//
//   saved_images run FILE      loads a bundle of images.cl on the default device, and runs it
//   saved_images launch FILE   the same, for a driver that runs no code
#include <anydev/image.h>
#include <string.h>

#include "base/macros.h"
#include "checks.h"

enum { WIDTH = 5, HEIGHT = 4, DEPTH = 3, PLANE = WIDTH * HEIGHT, VOLUME = PLANE * DEPTH };

static anydev_device *device;
static anydev_queue *queue;
static anydev_program *program;
static bool runs_code;

static void run(const char *name, size_t items, const anydev_arg *args, size_t arg_count) {
  anydev_kernel *kernel;
  anydev_range range = anydev_range_1d(items);
  MUST(anydev_kernel_get(program, name, &kernel));
  MUST(anydev_launch(queue, kernel, &range, args, arg_count));
  MUST(anydev_queue_sync(queue));
}

static anydev_image *create(anydev_image_desc desc, const void *pixels) {
  anydev_image *image;
  desc.struct_size = sizeof desc;
  MUST(anydev_image_create(device, &desc, &image));
  MUST(anydev_image_write(queue, image, NULL, pixels, 0, 0));
  return image;
}

static void pixels_are_found_in_every_type_of_image(void) {
  static const struct {
    anydev_image_type type;
    size_t height, depth;
  } shapes[] = {{ANYDEV_IMAGE_1D, 1, 1},
                {ANYDEV_IMAGE_2D, HEIGHT, 1},
                {ANYDEV_IMAGE_3D, HEIGHT, DEPTH},
                {ANYDEV_IMAGE_1D_ARRAY, HEIGHT, 1},
                {ANYDEV_IMAGE_2D_ARRAY, HEIGHT, DEPTH},
                {ANYDEV_IMAGE_1D_BUFFER, 1, 1}};
  enum { COUNT = COUNT_OF(shapes) };
  uint32_t pixels[COUNT][VOLUME];
  anydev_image *images[COUNT];
  anydev_arg args[COUNT + 1];
  for (uint32_t s = 0; s < COUNT; s++) {
    for (uint32_t i = 0; i < VOLUME; i++) {
      pixels[s][i] = s << 24 | 0x30200 | i;
    }
    images[s] =
        create((anydev_image_desc){0, shapes[s].type, ANYDEV_CHANNELS_RGBA, ANYDEV_CHANNEL_UINT8,
                                   WIDTH, shapes[s].height, shapes[s].depth},
               pixels[s]);
    args[s] = ANYDEV_IMAGE(images[s]);
  }
  uint32_t *out;
  MUST(anydev_alloc(device, ANYDEV_MEMORY_SHARED, sizeof pixels, (void **)&out));
  args[COUNT] = ANYDEV_PTR(out);
  run("fetch", VOLUME, args, COUNT_OF(args));
  for (size_t s = 0; s < COUNT; s++) {
    for (size_t i = 0; runs_code && i < VOLUME; i++) {
      REQUIRE(out[COUNT * i + s] == pixels[s][i % (WIDTH * shapes[s].height * shapes[s].depth)]);
    }
    MUST(anydev_image_destroy(images[s]));
  }
  MUST(anydev_free(out));
}

static void expect_numbers(anydev_channel_order order, anydev_channel_type type, int *out) {
  // OpenCL's, in the order of our enums.
  static const int orders[] = {0x10B0, 0x10B1, 0x10B2, 0x10B5, 0x10B6, 0x10B7, 0x10B8, 0x10B9};
  static const int types[] = {0x10D2, 0x10D3, 0x10D0, 0x10D1, 0x10DA, 0x10DB,
                              0x10DC, 0x10D7, 0x10D8, 0x10D9, 0x10DD, 0x10DE};
  anydev_image *image =
      create((anydev_image_desc){0, ANYDEV_IMAGE_2D, order, type, 1, 1, 1}, (float[4]){0});
  run("name_format", 1, (anydev_arg[]){ANYDEV_IMAGE(image), ANYDEV_PTR(out)}, 2);
  REQUIRE(!runs_code || (out[0] == orders[order] && out[1] == types[type]));
  MUST(anydev_image_destroy(image));
}

static void every_channel_order_and_type_keeps_its_number(void) {
  int *out;
  MUST(anydev_alloc(device, ANYDEV_MEMORY_SHARED, 2 * sizeof *out, (void **)&out));
  for (int order = 0; order <= ANYDEV_CHANNELS_LUMINANCE; order++) {
    expect_numbers((anydev_channel_order)order, ANYDEV_CHANNEL_UNORM8, out);
  }
  for (int type = 0; type <= ANYDEV_CHANNEL_FLOAT; type++) {
    expect_numbers(ANYDEV_CHANNELS_RGBA, (anydev_channel_type)type, out);
  }
  MUST(anydev_free(out));
}

static void every_flag_of_a_sampler_keeps_its_meaning(void) {
  enum { UNIT = ANYDEV_SAMPLER_NORMALIZED };
  static const struct {
    unsigned sampler;
    float x, expected;
  } samples[] = {{ANYDEV_SAMPLER_NEAREST, 1.75F, 20},
                 {UNIT, 0.625F, 30},
                 {ANYDEV_SAMPLER_LINEAR | ANYDEV_SAMPLER_CLAMP_TO_EDGE, 2, 25},
                 {ANYDEV_SAMPLER_CLAMP_TO_EDGE, 5.5F, 40},
                 {ANYDEV_SAMPLER_CLAMP, 5.5F, 0},
                 {UNIT | ANYDEV_SAMPLER_REPEAT, 1.375F, 20},
                 {UNIT | ANYDEV_SAMPLER_MIRRORED_REPEAT, 1.375F, 30}};
  anydev_image_desc desc = {0, ANYDEV_IMAGE_2D, ANYDEV_CHANNELS_RGBA, ANYDEV_CHANNEL_FLOAT, 4, 1,
                            1};
  float pixels[4][4] = {{10}, {20}, {30}, {40}};
  anydev_image *from = create(desc, pixels);
  anydev_image *to = create(desc, pixels);
  for (size_t i = 0; i < COUNT_OF(samples); i++) {
    anydev_arg args[] = {ANYDEV_SAMPLER(samples[i].sampler), ANYDEV_IMAGE(from),
                         ANYDEV_VALUE(samples[i].x), ANYDEV_IMAGE(to)};
    run("sample", 1, args, COUNT_OF(args));
    MUST(anydev_image_read(queue, to, NULL, pixels, 0, 0));
    REQUIRE(!runs_code || pixels[1][0] == samples[i].expected);
    REQUIRE(pixels[0][0] == 10 && pixels[2][0] == 30);
  }
  MUST(anydev_image_destroy(from));
  MUST(anydev_image_destroy(to));
}

static void the_parameters_are_still_described(void) {
  anydev_kernel *kernel;
  anydev_kernel_info info = {.struct_size = sizeof info};
  MUST(anydev_kernel_get(program, "sample", &kernel));
  MUST(anydev_kernel_get_info(kernel, &info));
  REQUIRE(info.param_count == 4 && info.params[0].kind == ANYDEV_ARG_SAMPLER);
  REQUIRE(info.params[3].kind == ANYDEV_ARG_IMAGE);
  REQUIRE(strcmp(info.params[3].type_name, "write_only image2d_t") == 0);
}

int main(int argc, char **argv) {
  REQUIRE(argc == 3);
  runs_code = strcmp(argv[1], "run") == 0;
  device = anydev_default_device();
  REQUIRE(device);
  queue = anydev_default_queue(device);
  program = create_from_file(device, ANYDEV_FORMAT_BUNDLE, argv[2]);
  the_parameters_are_still_described();
  pixels_are_found_in_every_type_of_image();
  every_channel_order_and_type_keeps_its_number();
  every_flag_of_a_sampler_keeps_its_meaning();
  MUST(anydev_program_destroy(program));
  return EXIT_SUCCESS;
}
