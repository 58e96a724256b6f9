#include "sampling.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

static const char *const type_names[] = {"1d", "2d", "3d", "1d_array", "2d_array", "1d_buffer"};
static const char *const order_names[] = {"R",    "A",    "RG",        "RGBA",
                                          "BGRA", "ARGB", "INTENSITY", "LUMINANCE"};
static const char *const channel_names[] = {"UNORM8", "UNORM16", "SNORM8", "SNORM16",
                                            "UINT8",  "UINT16",  "UINT32", "INT8",
                                            "INT16",  "INT32",   "HALF",   "FLOAT"};

bool is_ours(const struct fixture *fixture) {
  return text_has_word("cpu cuda hip vulkan", fixture->info->backend);
}

bool is_known_fault(const struct subject *subject, unsigned sampler, int channel) {
  if (!strstr(subject->fixture->info->driver, "Portable Computing Language")) return false;
  const anydev_image_desc *desc = &subject->picture.desc;
  bool is_array = desc->type == ANYDEV_IMAGE_1D_ARRAY || desc->type == ANYDEV_IMAGE_2D_ARRAY;
  bool scales_layer = is_array && sampler & ANYDEV_SAMPLER_NORMALIZED;
  bool lacks_lone_halves =
      desc->channel_type == ANYDEV_CHANNEL_HALF && channel_count(desc->channel_order) == 1;
  bool has_no_alpha =
      desc->channel_order == ANYDEV_CHANNELS_R || desc->channel_order == ANYDEV_CHANNELS_RG;
  bool clears_alpha = has_no_alpha && channel == 3 &&
                      (sampler & ANYDEV_SAMPLER_CLAMP || family_of(desc->channel_type) != REALS);
  return scales_layer || lacks_lone_halves || clears_alpha;
}

float random_between(float low, float high) {
  return low + (high - low) * (float)(random_word() >> 8) * 0x1p-24F;
}

double number_in(const union quad *colour, enum family family, int channel) {
  if (family == REALS) return colour->reals[channel];
  return family == SIGNED ? (double)colour->integers[channel] : colour->naturals[channel];
}

// ---- Images

// A quarter of the integers are at or beside an end of the range, whether signed or not.
static double random_channel(anydev_channel_type type) {
  if (type == ANYDEV_CHANNEL_FLOAT) return random_between(-1, 1);
  if (type == ANYDEV_CHANNEL_HALF) return floorf(random_between(-2048, 2048)) / 2048;
  if (random_word() % 4) return random_word();
  double end = random_word() % 2 ? 0 : ldexp(1, (int)channel_bytes(type) * 8 - 1);
  return end + random_word() % 3 - 1;
}

bool open_subject(struct subject *subject, const struct fixture *fixture, anydev_image_desc desc,
                  unsigned access) {
  anydev_image_support support = {.struct_size = sizeof support};
  EXPECT_OK(anydev_image_get_support(fixture->device, &desc, &support));
  if ((support.access & access) != access) return false;
  *subject = (struct subject){.fixture = fixture, .picture.desc = desc};
  snprintf(subject->name, sizeof subject->name, "image%s_t of %s %s", type_names[desc.type],
           order_names[desc.channel_order], channel_names[desc.channel_type]);
  size_t count = pixel_count(&subject->picture) * channel_count(desc.channel_order);
  EXPECT(subject->picture.bytes = malloc(count * channel_bytes(desc.channel_type)));
  for (size_t i = 0; i < count; i++) {
    store_channel(&subject->picture, i, random_channel(desc.channel_type));
  }
  EXPECT_OK(anydev_image_create(fixture->device, &desc, &subject->image));
  EXPECT_OK(anydev_image_write(fixture->queue, subject->image, NULL, subject->picture.bytes, 0, 0));
  return true;
}

void close_subject(struct subject *subject) {
  EXPECT_OK(anydev_image_destroy(subject->image));
  free(subject->picture.bytes);
}

anydev_image_desc small_image(anydev_image_type type, anydev_channel_order order,
                              anydev_channel_type channel_type) {
  bool has_depth = type == ANYDEV_IMAGE_3D || type == ANYDEV_IMAGE_2D_ARRAY;
  bool has_height = type != ANYDEV_IMAGE_1D && type != ANYDEV_IMAGE_1D_BUFFER;
  return (anydev_image_desc){
      sizeof(anydev_image_desc), type, order, channel_type, 19, has_height ? 5 : 1,
      has_depth ? 3 : 1};
}

void for_each_format(const struct fixture *fixture, anydev_image_type type, unsigned access,
                     void (*check)(struct subject *subject, void *context), void *context) {
  // Four orders go with every type, two with the four of 8 bits, and two with the six of reals.
  enum { FORMAT_COUNT = 4 * CHANNEL_TYPE_COUNT + 2 * 4 + 2 * 6 };
  int count = 0;
  for (unsigned i = 0; i < ORDER_COUNT * CHANNEL_TYPE_COUNT; i++) {
    struct subject subject;
    anydev_image_desc desc = small_image(type, i / CHANNEL_TYPE_COUNT, i % CHANNEL_TYPE_COUNT);
    if (!open_subject(&subject, fixture, desc, access)) continue;
    check(&subject, context);
    close_subject(&subject);
    count++;
  }
  printf("image%s_t: %d formats %s\n", type_names[type], count,
         access == ANYDEV_IMAGE_READ_ONLY ? "read" : "written");
  EXPECT(is_ours(fixture) ? count == FORMAT_COUNT : count > 0);
}

// ---- Kernels

anydev_kernel *probe_for(const struct fixture *fixture, const char *prefix,
                         anydev_image_type type) {
  char name[32];
  snprintf(name, sizeof name, "%s_%s", prefix, type_names[type]);
  return kernel_of(load_program(fixture, "probes", ""), name);
}

anydev_range line_of(size_t count, bool is_along_y) {
  return (anydev_range){2, {is_along_y ? 1 : count, is_along_y ? count : 1}, {0}};
}
