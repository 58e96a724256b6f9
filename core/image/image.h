// An image is either its driver's own object, or pixels in ordinary device memory that kernels from
// our compiler sample for themselves.
#pragma once

#include "core/memory/region.h"
#include "core/memory/resource.h"
#include "formats/image_format.h"
#include "formats/image_view.h"

struct anydev_image {
  anydev_image_info info;

  // A driver's image. Commands name its resource.
  anydev_plugin_image *native;
  struct resource resource;

  // An image in memory, with no gaps. Commands name its pixels, and keep nothing of this struct.
  struct region pixels;
  struct image_view view;
};

// For an open device.
static inline bool device_has_images(const anydev_device *device) {
  return device->info.features & ANYDEV_FEATURE_IMAGES &&
         (device->table->image_create || device->table->targets);
}

static inline bool images_are_in_memory(const anydev_device *device) {
  return !device->table->image_create;
}

// Such as "image2d_t of RGBA FLOAT", for the arguments of a message.
#define IMAGE_KIND "%s of %s %s"
#define IMAGE_KIND_ARGS(described)                                                       \
  image_shapes[(described)->type].name, channel_orders[(described)->channel_order].name, \
      channel_types[(described)->channel_type].name
