// Images and samplers. Most images here have one word to a pixel.
#include <string.h>

#include "conformance/suite.h"
#include "images_kernels.h"

enum { WIDTH = 5, HEIGHT = 4, DEPTH = 3, PLANE = WIDTH * HEIGHT, VOLUME = PLANE * DEPTH };
enum { TYPE_COUNT = ANYDEV_IMAGE_1D_BUFFER + 1 };

static const unsigned dims_of[TYPE_COUNT] = {
    [ANYDEV_IMAGE_1D] = 1,       [ANYDEV_IMAGE_2D] = 2,       [ANYDEV_IMAGE_3D] = 3,
    [ANYDEV_IMAGE_1D_ARRAY] = 2, [ANYDEV_IMAGE_2D_ARRAY] = 3, [ANYDEV_IMAGE_1D_BUFFER] = 1};

static anydev_image_desc words_of_type(anydev_image_type type) {
  return (anydev_image_desc){sizeof(anydev_image_desc),    type,  ANYDEV_CHANNELS_RGBA,
                             ANYDEV_CHANNEL_UINT8,         WIDTH, dims_of[type] > 1 ? HEIGHT : 1,
                             dims_of[type] > 2 ? DEPTH : 1};
}

static anydev_image_support support_of(const struct fixture *f, const anydev_image_desc *desc) {
  anydev_image_support support = {.struct_size = sizeof support};
  EXPECT_OK(anydev_image_get_support(f->device, desc, &support));
  return support;
}

static void require_images(const struct fixture *f) {
  if (!(f->info->features & ANYDEV_FEATURE_IMAGES)) end_case(SKIPPED, "the device has no images");
}

static void count_from(uint32_t first, uint32_t words[VOLUME]) {
  for (uint32_t i = 0; i < VOLUME; i++) {
    words[i] = first + i;
  }
}

// Its pixels count up from `first`.
static anydev_image *new_sequence(const struct fixture *f, anydev_image_type type, uint32_t first) {
  require_images(f);
  anydev_image_desc desc = words_of_type(type);
  anydev_image *image = new_image(f->device, &desc);
  uint32_t words[VOLUME];
  count_from(first, words);
  EXPECT_OK(anydev_image_write(f->queue, image, NULL, words, 0, 0));
  return image;
}

static void expect_plane(const struct fixture *f, anydev_image *image, uint32_t first) {
  uint32_t words[PLANE];
  EXPECT_OK(anydev_image_read(f->queue, image, NULL, words, 0, 0));
  for (size_t i = 0; i < PLANE; i++) {
    EXPECT_EQUAL(words[i], first + i);
  }
}

// The program is kept from one case to the next, since building is slow.
static anydev_kernel *image_kernel(const struct fixture *f, const char *name) {
  static anydev_device *device;
  static anydev_program *program;
  require_images(f);
  require_format(f, OWN_KERNELS_FORMAT);
  if (device != f->device) {
    anydev_program_destroy(program);
    device = NULL;
    EXPECT_OK(anydev_program_create(f->device, OWN_KERNELS_FORMAT, images_kernels,
                                    images_kernels_size, NULL, &program));
    device = f->device;
  }
  anydev_kernel *kernel;
  EXPECT_OK(anydev_kernel_get(program, name, &kernel));
  return kernel;
}

// ---- Creating

static void expect_bytes_to_be_kept(struct fixture *f, const anydev_image_desc *desc) {
  static const size_t channels[] = {1, 1, 2, 4, 4, 4, 1, 1};
  static const size_t bytes[] = {1, 2, 1, 2, 1, 2, 4, 1, 2, 4, 2, 4};
  anydev_image *image = new_image(f->device, desc);
  anydev_image_info info = {.struct_size = sizeof info};
  EXPECT_OK(anydev_image_get_info(image, &info));
  EXPECT(info.device == f->device && info.type == desc->type);
  EXPECT(info.channel_order == desc->channel_order && info.channel_type == desc->channel_type);
  EXPECT(info.width == desc->width && info.height == desc->height && info.depth == 1);
  EXPECT_EQUAL(info.access, support_of(f, desc).access);
  EXPECT_EQUAL(info.pixel_bytes, channels[desc->channel_order] * bytes[desc->channel_type]);
  uint8_t written[PLANE * 16];
  uint8_t seen[sizeof written] = {0};
  for (size_t i = 0; i < sizeof written; i++) {
    written[i] = (uint8_t)(i % 61 + 1);
  }
  EXPECT_OK(anydev_image_write(f->queue, image, NULL, written, 0, 0));
  EXPECT_OK(anydev_image_read(f->queue, image, NULL, seen, 0, 0));
  EXPECT(memcmp(seen, written, PLANE * info.pixel_bytes) == 0);
}

static void an_image_can_be_created_just_if_it_is_supported(struct fixture *f) {
  anydev_image_desc desc = words_of_type(ANYDEV_IMAGE_2D);
  anydev_image *image;
  if (!(f->info->features & ANYDEV_FEATURE_IMAGES)) {
    EXPECT_EQUAL(support_of(f, &desc).access, 0);
    EXPECT_ERROR(anydev_image_create(f->device, &desc, &image), UNSUPPORTED, "has no images");
  }
  require_images(f);
  for (int order = 0; order <= ANYDEV_CHANNELS_LUMINANCE; order++) {
    for (int type = 0; type <= ANYDEV_CHANNEL_FLOAT; type++) {
      desc.channel_order = (anydev_channel_order)order;
      desc.channel_type = (anydev_channel_type)type;
      if (support_of(f, &desc).access) {
        expect_bytes_to_be_kept(f, &desc);
      } else {
        EXPECT_ERROR(anydev_image_create(f->device, &desc, &image), UNSUPPORTED, "no image2d_t");
      }
    }
  }
}

static void an_image_past_the_limits_is_too_large(struct fixture *f) {
  require_images(f);
  anydev_image_desc desc = words_of_type(ANYDEV_IMAGE_2D);
  anydev_image_support support = support_of(f, &desc);
  EXPECT(support.max_width >= 2048 && support.max_height >= 2048 && support.max_depth == 1);
  anydev_image *image;
  desc.height = support.max_height + 1;
  EXPECT_ERROR(anydev_image_create(f->device, &desc, &image), TOO_LARGE, "height");
  desc = words_of_type(ANYDEV_IMAGE_3D);
  desc.channel_type = ANYDEV_CHANNEL_FLOAT;
  support = support_of(f, &desc);
  desc.width = support.max_width;
  desc.height = support.max_height;
  desc.depth = support.max_depth;
  if (16.0 * (double)desc.width * (double)desc.height * (double)desc.depth >
      (double)f->info->max_alloc_bytes) {
    EXPECT_ERROR(anydev_image_create(f->device, &desc, &image), TOO_LARGE, "one allocation");
  }
}

// ---- Writing and reading

enum { ROOM = 512, GAP = 0xee }; // bytes of memory, and what those between the pixels hold

struct layout {
  size_t offset, row_pitch, slice_pitch;
};

// Writes a box from `memory`, and reads it back to there. Nothing else of either may change.
static void expect_box_to_travel(struct fixture *f, anydev_image_type type, char *memory,
                                 struct layout layout) {
  anydev_image *image = new_sequence(f, type, 0);
  unsigned dims = dims_of[type];
  anydev_image_box box = {1, dims > 1, dims > 2, 3, dims > 1 ? 2 : 1, dims > 2 ? 2 : 1};
  size_t row_pitch = layout.row_pitch ? layout.row_pitch : box.width * 4;
  size_t slice_pitch = layout.slice_pitch ? layout.slice_pitch : row_pitch * box.height;
  uint32_t pixels[VOLUME];
  char bytes[ROOM];
  count_from(0, pixels);
  memset(bytes, GAP, ROOM);
  for (size_t i = 0; i < box.width * box.height * box.depth; i++) {
    size_t x = i % box.width;
    size_t y = i / box.width % box.height;
    size_t z = i / box.width / box.height;
    uint32_t *pixel = &pixels[(box.z + z) * PLANE + (box.y + y) * WIDTH + box.x + x];
    *pixel += 1000;
    memcpy(bytes + layout.offset + z * slice_pitch + y * row_pitch + x * 4, pixel, 4);
  }
  char *start = memory + layout.offset;
  EXPECT_OK(anydev_copy(f->queue, memory, bytes, ROOM));
  EXPECT_OK(anydev_image_write(f->queue, image, &box, start, layout.row_pitch, layout.slice_pitch));
  uint32_t seen[ROOM / 4];
  EXPECT_OK(anydev_image_read(f->queue, image, NULL, seen, 0, 0));
  static const size_t counts[] = {0, WIDTH, PLANE, VOLUME};
  for (size_t i = 0; i < counts[dims]; i++) {
    EXPECT_EQUAL(seen[i], pixels[i]);
  }
  EXPECT_OK(anydev_copy(f->queue, memory, memset(seen, GAP, ROOM), ROOM));
  EXPECT_OK(anydev_image_read(f->queue, image, &box, start, layout.row_pitch, layout.slice_pitch));
  EXPECT_OK(anydev_copy(f->queue, seen, memory, ROOM));
  EXPECT(memcmp(seen, bytes, ROOM) == 0);
}

static const struct layout layouts[] = {{8, 0, 0},  {4, 20, 60}, {4, 20, 52},
                                        {0, 16, 0}, {0, 0, 32},  {3, 13, 31}};

static void boxes_travel_in_every_type_of_image(struct fixture *f) {
  require_images(f);
  char *memory[] = {new_plain_memory(ROOM), new_memory(f->device, ANYDEV_MEMORY_DEVICE, ROOM)};
  for (int type = 0; type < TYPE_COUNT; type++) {
    anydev_image_desc desc = words_of_type((anydev_image_type)type);
    for (size_t i = 0; support_of(f, &desc).access && i < 4; i++) {
      expect_box_to_travel(f, desc.type, memory[i % 2], layouts[i / 2]);
    }
  }
}

static void boxes_travel_at_any_pitch_in_every_kind_of_memory(struct fixture *f) {
  for (size_t kind = 0; kind <= COUNT_OF(all_kinds); kind++) {
    char *memory = kind ? new_memory(f->device, all_kinds[kind - 1], ROOM) : new_plain_memory(ROOM);
    for (size_t i = 0; i < COUNT_OF(layouts); i++) {
      expect_box_to_travel(f, ANYDEV_IMAGE_3D, memory, layouts[i]);
    }
  }
}

static void boxes_travel_to_and_from_other_devices(struct fixture *f) {
  require_images(f);
  anydev_device *partners[MAX_PARTNERS];
  for (int i = find_partners(f, partners); i-- > 0;) {
    for (size_t kind = 0; kind < COUNT_OF(all_kinds); kind++) {
      expect_box_to_travel(f, ANYDEV_IMAGE_3D, new_memory(partners[i], all_kinds[kind], ROOM),
                           layouts[1]);
    }
  }
}

static void bad_boxes_and_pitches_change_nothing(struct fixture *f) {
  anydev_image *image = new_sequence(f, ANYDEV_IMAGE_2D, 7);
  uint32_t *words = new_memory(f->device, ANYDEV_MEMORY_DEVICE, sizeof(uint32_t[PLANE]));
  static const anydev_image_box outside[] = {{1, 0, 0, WIDTH, 1, 1},
                                             {0, HEIGHT, 0, 1, 1, 1},
                                             {0, 0, 1, 1, 1, 0},
                                             {2, 0, 0, SIZE_MAX, 1, 1}};
  for (size_t i = 0; i < COUNT_OF(outside); i++) {
    EXPECT_ERROR(anydev_image_write(f->queue, image, &outside[i], words, 0, 0), INVALID_ARGUMENT,
                 "box is out of bounds");
  }
  EXPECT_ERROR(anydev_image_write(f->queue, image, NULL, words, 19, 0), INVALID_ARGUMENT,
               "row_pitch is 19, below a row's 20 bytes");
  EXPECT_ERROR(anydev_image_write(f->queue, image, NULL, words, 0, 79), INVALID_ARGUMENT,
               "slice_pitch is 79");
  EXPECT_ERROR(anydev_image_write(f->queue, image, NULL, words, SIZE_MAX / 2, 0), INVALID_ARGUMENT,
               "cannot have 4 rows");
  EXPECT_ERROR(anydev_image_write(f->queue, image, NULL, words + 1, 0, 0), INVALID_ARGUMENT,
               "source is out of bounds");
  EXPECT_ERROR(anydev_image_read(f->queue, image, NULL, NULL, 0, 0), INVALID_ARGUMENT, "NULL");
  EXPECT_OK(anydev_image_write(f->queue, image, &(anydev_image_box){.width = 2}, NULL, 0, 0));
  expect_plane(f, image, 7);
}

// ---- Kernels

static void kernels_read_every_type_of_image(struct fixture *f) {
  anydev_kernel *kernel = image_kernel(f, "fetch");
  static const uint32_t periods[] = {WIDTH, PLANE, VOLUME, PLANE, VOLUME};
  anydev_arg args[COUNT_OF(periods) + 1];
  for (uint32_t type = 0; type < COUNT_OF(periods); type++) {
    args[type] = ANYDEV_IMAGE(new_sequence(f, (anydev_image_type)type, type << 24 | 0x30200));
  }
  uint32_t(*out)[COUNT_OF(periods)] =
      new_memory(f->device, ANYDEV_MEMORY_SHARED, VOLUME * sizeof *out);
  args[COUNT_OF(periods)] = ANYDEV_PTR(out);
  anydev_range range = anydev_range_1d(VOLUME);
  EXPECT_OK(anydev_launch(f->queue, kernel, &range, args, COUNT_OF(args)));
  EXPECT_OK(anydev_queue_sync(f->queue));
  for (uint32_t i = 0; i < VOLUME; i++) {
    for (uint32_t type = 0; type < COUNT_OF(periods); type++) {
      EXPECT_EQUAL(out[i][type], (type << 24 | 0x30200) + i % periods[type]);
    }
  }
}

static void kernels_read_a_buffer_image(struct fixture *f) {
  anydev_kernel *kernel = image_kernel(f, "fetch_buffer");
  anydev_image_desc desc = words_of_type(ANYDEV_IMAGE_1D_BUFFER);
  if (!support_of(f, &desc).access) end_case(SKIPPED, "the device has no image1d_buffer_t");
  void *out = new_memory(f->device, ANYDEV_MEMORY_DEVICE, sizeof(uint32_t[WIDTH]));
  EXPECT_OK(LAUNCH(f->queue, kernel, WIDTH, ANYDEV_IMAGE(new_sequence(f, desc.type, 40)),
                   ANYDEV_PTR(out)));
  expect_sequence(f->queue, out, WIDTH, 40);
}

static void samplers_filter_and_treat_the_outside_as_asked(struct fixture *f) {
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
                 {UNIT | ANYDEV_SAMPLER_MIRRORED_REPEAT, 1.375F, 30},
                 {UNIT | ANYDEV_SAMPLER_REPEAT | ANYDEV_SAMPLER_LINEAR, 1, 25}};
  anydev_kernel *kernel = image_kernel(f, "sample");
  anydev_image_desc desc = {
      sizeof desc, ANYDEV_IMAGE_2D, ANYDEV_CHANNELS_RGBA, ANYDEV_CHANNEL_FLOAT, 4, 1, 0};
  anydev_image *image = new_image(f->device, &desc);
  EXPECT_OK(anydev_image_write(f->queue, image, NULL, (float[][4]){{10}, {20}, {30}, {40}}, 0, 0));
  float *out = new_memory(f->device, ANYDEV_MEMORY_SHARED, sizeof *out);
  for (size_t i = 0; i < COUNT_OF(samples); i++) {
    EXPECT_OK(LAUNCH(f->queue, kernel, 1, ANYDEV_IMAGE(image), ANYDEV_SAMPLER(samples[i].sampler),
                     ANYDEV_VALUE(samples[i].x), ANYDEV_PTR(out)));
    EXPECT_OK(anydev_queue_sync(f->queue));
    if (*out > samples[i].expected - 0.1F && *out < samples[i].expected + 0.1F) continue;
    end_case(FAILED, "sampler 0x%x gave %g at %g, not %g", samples[i].sampler, (double)*out,
             (double)samples[i].x, (double)samples[i].expected);
  }
}

// Submits work that takes a plane of words through two images, and destroys those at once.
static void redden_through_temporaries(const struct fixture *f, void *words, uint32_t amount) {
  anydev_kernel *kernel = image_kernel(f, "redden");
  anydev_image_desc desc = words_of_type(ANYDEV_IMAGE_2D);
  anydev_image *to = NULL;
  anydev_image *from = NULL;
  anydev_queue *queue = f->queue;
  bool has_failed =
      anydev_image_create(f->device, &desc, &to) || anydev_image_create(f->device, &desc, &from) ||
      anydev_image_write(queue, from, NULL, words, 0, 0) ||
      LAUNCH(queue, kernel, PLANE, ANYDEV_IMAGE(to), ANYDEV_IMAGE(from), UINT(amount)) ||
      anydev_image_read(queue, to, NULL, words, 0, 0);
  EXPECT_OK(anydev_image_destroy(to));
  EXPECT_OK(anydev_image_destroy(from));
  if (has_failed) end_case(FAILED, "%s", anydev_last_error());
}

static void *new_plane(const struct fixture *f, anydev_memory_kind kind) {
  uint32_t words[VOLUME];
  count_from(0, words);
  void *plane = new_memory(f->device, kind, sizeof words);
  EXPECT_OK(anydev_copy(f->queue, plane, words, sizeof words));
  return plane;
}

static void work_runs_in_order_on_images_that_are_destroyed(struct fixture *f) {
  for (size_t kind = 0; kind < COUNT_OF(all_kinds); kind++) {
    void *words = new_plane(f, all_kinds[kind]);
    for (uint32_t amount = 1; amount <= 4; amount++) {
      redden_through_temporaries(f, words, amount);
    }
    expect_sequence(f->queue, words, PLANE, 10);
  }
}

static void a_graph_keeps_its_images_and_can_be_given_others(struct fixture *f) {
  image_kernel(f, "redden");
  for (size_t kind = 0; kind < COUNT_OF(all_kinds); kind++) {
    void *words = new_plane(f, all_kinds[kind]);
    EXPECT_OK(anydev_graph_begin(f->queue));
    redden_through_temporaries(f, words, 3);
    anydev_graph *graph = new_graph(f->queue);
    EXPECT_OK(anydev_device_sync(f->device));
    anydev_image *bystander = new_sequence(f, ANYDEV_IMAGE_2D, 200); // it must get other pixels
    EXPECT_OK(anydev_graph_launch(f->queue, graph));
    EXPECT_OK(anydev_graph_launch(f->queue, graph));
    EXPECT_OK(anydev_graph_begin(f->queue));
    EXPECT_ERROR(anydev_image_read(f->queue, bystander, NULL, (uint32_t[PLANE]){0}, 0, 0),
                 INVALID_ARGUMENT, "anydev_image_read cannot be recorded");
    redden_through_temporaries(f, words, 20);
    EXPECT_OK(anydev_graph_update(f->queue, graph));
    EXPECT_OK(anydev_graph_launch(f->queue, graph));
    expect_sequence(f->queue, words, PLANE, 26);
    expect_plane(f, bystander, 200);
  }
}

static void wrong_images_and_samplers_are_refused(struct fixture *f) {
  anydev_kernel *kernel = image_kernel(f, "sample");
  anydev_arg plane = ANYDEV_IMAGE(new_sequence(f, ANYDEV_IMAGE_2D, 0));
  anydev_arg out = ANYDEV_PTR(new_memory(f->device, ANYDEV_MEMORY_DEVICE, 4));
  const struct {
    anydev_arg image, sampler;
    const char *mention;
  } mistakes[] = {{ANYDEV_IMAGE(new_sequence(f, ANYDEV_IMAGE_1D_ARRAY, 0)), ANYDEV_SAMPLER(0),
                   "argument 0 is an image1d_array_t, the kernel takes read_only image2d_t"},
                  {ANYDEV_IMAGE(NULL), ANYDEV_SAMPLER(0), "argument 0 is a NULL image"},
                  {out, ANYDEV_SAMPLER(0), "argument 0 is a pointer, the kernel takes an image"},
                  {plane, UINT(0), "argument 1 is a value, the kernel takes a sampler"},
                  {plane, plane, "argument 1 is an image, the kernel takes a sampler"},
                  {plane, ANYDEV_SAMPLER(64), "unknown flags"},
                  {plane, ANYDEV_SAMPLER(ANYDEV_SAMPLER_REPEAT), "ANYDEV_SAMPLER_NORMALIZED"},
                  {plane, ANYDEV_SAMPLER(ANYDEV_SAMPLER_CLAMP | ANYDEV_SAMPLER_CLAMP_TO_EDGE),
                   "more than one"}};
  for (size_t i = 0; i < COUNT_OF(mistakes); i++) {
    EXPECT_ERROR(LAUNCH(f->queue, kernel, 1, mistakes[i].image, mistakes[i].sampler, UINT(0), out),
                 INVALID_ARGUMENT, mistakes[i].mention);
  }
}

const struct behaviour image_behaviours[] = {
    BEHAVIOUR(an_image_can_be_created_just_if_it_is_supported),
    BEHAVIOUR(an_image_past_the_limits_is_too_large),
    BEHAVIOUR(boxes_travel_in_every_type_of_image),
    BEHAVIOUR(boxes_travel_at_any_pitch_in_every_kind_of_memory),
    BEHAVIOUR(boxes_travel_to_and_from_other_devices),
    BEHAVIOUR(bad_boxes_and_pitches_change_nothing),
    BEHAVIOUR(kernels_read_every_type_of_image),
    BEHAVIOUR(kernels_read_a_buffer_image),
    BEHAVIOUR(samplers_filter_and_treat_the_outside_as_asked),
    BEHAVIOUR(work_runs_in_order_on_images_that_are_destroyed),
    BEHAVIOUR(a_graph_keeps_its_images_and_can_be_given_others),
    BEHAVIOUR(wrong_images_and_samplers_are_refused),
    {NULL, NULL},
};
