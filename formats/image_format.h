// What the enums of anydev/image.h stand for. Each table is indexed by one of them.
#pragma once

#include <stdbool.h>

#include "anydev/image.h"

enum {
  IMAGE_SHAPE_COUNT = ANYDEV_IMAGE_1D_BUFFER + 1,
  CHANNEL_ORDER_COUNT = ANYDEV_CHANNELS_LUMINANCE + 1,
  CHANNEL_TYPE_COUNT = ANYDEV_CHANNEL_FLOAT + 1,
};

extern const struct image_shape {
  const char *name; // in OpenCL C
  unsigned dims;    // an array's layers included
  bool is_array;
} image_shapes[IMAGE_SHAPE_COUNT];

// `number` is OpenCL's, both in its API and in kernels.
extern const struct channel_order {
  const char *name;
  unsigned number, count;
} channel_orders[CHANNEL_ORDER_COUNT];

extern const struct channel_type {
  const char *name;
  unsigned number, bytes;
  bool is_integer;
} channel_types[CHANNEL_TYPE_COUNT];

// ---- Parameters

// As a plugin reports them, such as "read_only image2d_t". `access` is one ANYDEV_IMAGE_ bit.
const char *image_access_name(unsigned access);
const char *image_param_name(unsigned access, anydev_image_type type);

// ---- Samplers

enum {
  SAMPLER_ADDRESS_FLAGS = ANYDEV_SAMPLER_CLAMP_TO_EDGE | ANYDEV_SAMPLER_CLAMP |
                          ANYDEV_SAMPLER_REPEAT | ANYDEV_SAMPLER_MIRRORED_REPEAT,
  SAMPLER_FLAGS_END = ANYDEV_SAMPLER_MIRRORED_REPEAT << 1, // every sampler's flags are below it
};

// 0 for none, and then from 1 to 4 in the order of the flags, which is also OpenCL's.
static inline unsigned sampler_address_mode(size_t flags) {
  return (unsigned)__builtin_ffs((int)(flags & SAMPLER_ADDRESS_FLAGS) /
                                 ANYDEV_SAMPLER_CLAMP_TO_EDGE);
}
