// The fake plugin's images, which can be copied but not sampled. Like some drivers, it copies only
// pixels that have no gaps between them.
#include <stdlib.h>
#include <string.h>

#include "internal.h"

enum { MAX_SIZE = 4096 };

struct anydev_plugin_image {
  anydev_image_info info;
  size_t size;
  char pixels[];
};

// It has every image of four channels, and lets kernels only read those that are not RGBA.
static anydev_status support(anydev_plugin_device *device, const anydev_image_desc *desc,
                             anydev_image_support *result) {
  (void)device;
  if (desc->channel_order != ANYDEV_CHANNELS_RGBA && desc->channel_order != ANYDEV_CHANNELS_BGRA) {
    return ANYDEV_OK;
  }
  result->access = ANYDEV_IMAGE_READ_ONLY;
  if (desc->channel_order == ANYDEV_CHANNELS_RGBA) result->access |= ANYDEV_IMAGE_WRITE_ONLY;
  result->max_width = result->max_height = result->max_depth = MAX_SIZE;
  return ANYDEV_OK;
}

static anydev_status create(anydev_plugin_device *device, const anydev_image_info *info,
                            anydev_plugin_image **image) {
  (void)device;
  size_t size = info->width * info->height * info->depth * info->pixel_bytes;
  long limit = fake_control.driver_limit;
  if (limit && fake_control.live_bytes + (long)size > limit) {
    return fail(ANYDEV_ERROR_OUT_OF_MEMORY, "the driver has no room for the image");
  }
  *image = calloc(1, sizeof **image + size);
  if (!*image) return fail_no_memory();
  (*image)->info = *info;
  (*image)->size = size;
  fake_control.live_bytes += (long)size;
  fake_control.live_images++;
  return ANYDEV_OK;
}

static void destroy(anydev_plugin_image *image) {
  fake_control.live_bytes -= (long)image->size;
  fake_control.live_images--;
  free(image);
}

static anydev_status copy(anydev_plugin_device *device, anydev_plugin_queue *queue,
                          const anydev_plugin_image_copy *how) {
  const anydev_image_info *info = &how->image->info;
  const anydev_image_box *box = &how->box;
  size_t row_bytes = box->width * info->pixel_bytes;
  insist(box->x + box->width <= info->width && box->y + box->height <= info->height &&
             box->z + box->depth <= info->depth && box->width && box->height && box->depth,
         "a box is inside its image, and not empty");
  insist(how->memory.size ==
             (box->depth - 1) * how->slice_pitch + (box->height - 1) * how->row_pitch + row_bytes,
         "a span runs to the end of the last pixel");
  insist(!how->memory.owner || how->memory.owner == device, "memory is the device's, or nobody's");
  bool wants_host = strcmp(device->host->config(device->host, "images"), "host") == 0;
  if (how->has_gaps || (wants_host && how->memory.owner)) {
    return fail(ANYDEV_ERROR_UNSUPPORTED, "not this memory");
  }
  for (size_t row = 0; row < box->height * box->depth; row++) {
    size_t line = (box->z + row / box->height) * info->height + box->y + row % box->height;
    anydev_plugin_span pixels = {device, .handle = how->image->pixels,
                                 .offset = (line * info->width + box->x) * info->pixel_bytes,
                                 .size = row_bytes};
    anydev_plugin_span memory = fake_row_of(how->memory, row * row_bytes, row_bytes);
    TRY(how->writes_image ? fake_copy(device, queue, &pixels, &memory)
                          : fake_copy(device, queue, &memory, &pixels));
  }
  return ANYDEV_OK;
}

void fake_add_image_slots(anydev_plugin *table) {
  table->image_support = support;
  table->image_create = create;
  table->image_destroy = destroy;
  table->image_copy = copy;
}
