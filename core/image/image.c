// What a device supports, and creating and destroying images.
#include "core/image/image.h"

#include <inttypes.h>
#include <stdlib.h>

#include "core/common/sized.h"
#include "core/device/current.h"
#include "core/memory/supply.h"
#include "core/trace/trace.h"

// ---- Descriptions

static anydev_status read_desc(const anydev_image_desc *given, anydev_image_desc *desc) {
  if (sized_asks_for_more(sizeof *desc, given)) return fail_newer_field(anydev_image_desc);
  sized_read(desc, sizeof *desc, given);
  const struct {
    unsigned value, count;
    const char *what;
  } enums[] = {{desc->type, IMAGE_SHAPE_COUNT, "type of image"},
               {desc->channel_order, CHANNEL_ORDER_COUNT, "channel order"},
               {desc->channel_type, CHANNEL_TYPE_COUNT, "channel type"}};
  for (size_t i = 0; i < COUNT_OF(enums); i++) {
    if (enums[i].value < enums[i].count) continue;
    return fail(ANYDEV_ERROR_INVALID_ARGUMENT, "%d is not a %s", (int)enums[i].value,
                enums[i].what);
  }
  return ANYDEV_OK;
}

// Why no device has these channels, or NULL. OpenCL C does not say what they would mean.
static const char *channel_defect(const anydev_image_desc *desc) {
  const struct channel_type *type = &channel_types[desc->channel_type];
  anydev_channel_order order = desc->channel_order;
  if ((order == ANYDEV_CHANNELS_BGRA || order == ANYDEV_CHANNELS_ARGB) && type->bytes != 1) {
    return "that order needs channels of 8 bits";
  }
  if ((order == ANYDEV_CHANNELS_INTENSITY || order == ANYDEV_CHANNELS_LUMINANCE) &&
      type->is_integer) {
    return "that order needs channels that are not integers";
  }
  return NULL;
}

static anydev_status find_support(anydev_device *device, const anydev_image_desc *desc,
                                  anydev_image_support *support) {
  *support = (anydev_image_support){.struct_size = sizeof *support};
  TRY(device_require(device));
  if (!device_has_images(device) || channel_defect(desc)) return ANYDEV_OK;
  if (images_are_in_memory(device)) {
    support->access = ANYDEV_IMAGE_READ_ONLY | ANYDEV_IMAGE_WRITE_ONLY | ANYDEV_IMAGE_READ_WRITE;
    support->max_width = support->max_height = support->max_depth = IMAGE_VIEW_MAX_SIZE;
  } else {
    TRY(device_result(device, CALL_SLOT(device, image_support, device->native, desc, support)));
  }
  unsigned dims = image_shapes[desc->type].dims;
  if (support->access && dims < 2) support->max_height = 1;
  if (support->access && dims < 3) support->max_depth = 1;
  return ANYDEV_OK;
}

anydev_status anydev_image_get_support(anydev_device *device, const anydev_image_desc *desc,
                                       anydev_image_support *support) {
  REQUIRE_HANDLE(device);
  REQUIRE_SIZED(desc);
  REQUIRE_SIZED(support);
  anydev_image_desc known_desc;
  anydev_image_support known;
  TRY(read_desc(desc, &known_desc));
  TRY(find_support(device, &known_desc, &known));
  sized_write(support, &known);
  return ANYDEV_OK;
}

static anydev_status check_sizes(const anydev_image_info *info,
                                 const anydev_image_support *support) {
  static const char *const names[] = {"width", "height", "depth"};
  const size_t sizes[] = {info->width, info->height, info->depth};
  const size_t limits[] = {support->max_width, support->max_height, support->max_depth};
  const anydev_device_info *device = &info->device->info;
  const struct image_shape *shape = &image_shapes[info->type];
  size_t bytes = info->pixel_bytes;
  bool overflows = false;
  for (unsigned i = 0; i < 3; i++) {
    if (sizes[i] == 0 || (i >= shape->dims && sizes[i] != 1)) {
      return fail(ANYDEV_ERROR_INVALID_ARGUMENT, "%s: an %s cannot have a %s of %zu", device->id,
                  shape->name, names[i], sizes[i]);
    }
    if (sizes[i] > limits[i]) {
      return fail(ANYDEV_ERROR_TOO_LARGE, "%s: the %s has a %s of %zu; the device allows %zu",
                  device->id, shape->name, names[i], sizes[i], limits[i]);
    }
    overflows |= __builtin_mul_overflow(bytes, sizes[i], &bytes);
  }
  if (!overflows && bytes <= device->max_alloc_bytes) return ANYDEV_OK;
  return fail(ANYDEV_ERROR_TOO_LARGE,
              "%s: %zu x %zu x %zu pixels of %zu bytes are above the device's limit of %" PRIu64
              " for one allocation",
              device->id, sizes[0], sizes[1], sizes[2], info->pixel_bytes, device->max_alloc_bytes);
}

static anydev_status describe(anydev_device *device, const anydev_image_desc *desc,
                              anydev_image_info *info) {
  const char *id = device->info.id;
  const char *defect = channel_defect(desc);
  if (defect) {
    return fail(ANYDEV_ERROR_UNSUPPORTED, "%s: there is no " IMAGE_KIND ": %s", id,
                IMAGE_KIND_ARGS(desc), defect);
  }
  anydev_image_support support;
  TRY(find_support(device, desc, &support));
  if (!device_has_images(device)) {
    return fail(ANYDEV_ERROR_UNSUPPORTED, "%s: this device has no images", id);
  }
  if (!support.access) {
    return fail(ANYDEV_ERROR_UNSUPPORTED, "%s: this device has no " IMAGE_KIND, id,
                IMAGE_KIND_ARGS(desc));
  }
  unsigned dims = image_shapes[desc->type].dims;
  *info = (anydev_image_info){.struct_size = sizeof *info,
                              .device = device,
                              .type = desc->type,
                              .channel_order = desc->channel_order,
                              .channel_type = desc->channel_type,
                              .access = support.access,
                              .width = desc->width,
                              .height = dims < 2 && !desc->height ? 1 : desc->height,
                              .depth = dims < 3 && !desc->depth ? 1 : desc->depth,
                              .pixel_bytes = (size_t)channel_orders[desc->channel_order].count *
                                             channel_types[desc->channel_type].bytes};
  return check_sizes(info, &support);
}

// ---- In memory

static anydev_status create_in_memory(anydev_image *image) {
  const anydev_image_info *info = &image->info;
  size_t row_bytes = info->width * info->pixel_bytes;
  size_t bytes = row_bytes * info->height * info->depth;
  void *pixels;
  TRY(anydev_alloc(info->device, ANYDEV_MEMORY_DEVICE, bytes, &pixels));
  image->pixels = region_of_own(pixels, bytes);
  // A view has the layers of any array as its depth.
  bool has_layers_as_rows = info->type == ANYDEV_IMAGE_1D_ARRAY;
  size_t height = has_layers_as_rows ? 1 : info->height;
  image->view =
      (struct image_view){.address = (uintptr_t)region_driver_span(&image->pixels).address,
                          .row_pitch = row_bytes,
                          .slice_pitch = row_bytes * height,
                          .width = (uint32_t)info->width,
                          .height = (uint32_t)height,
                          .depth = (uint32_t)(has_layers_as_rows ? info->height : info->depth),
                          .pixel_bytes = (uint32_t)info->pixel_bytes,
                          .order = channel_orders[info->channel_order].number,
                          .type = channel_types[info->channel_type].number};
  return ANYDEV_OK;
}

// ---- In the driver

static void destroy_in_driver(struct deferred *deferred) {
  anydev_image *image = CONTAINER_OF(deferred, anydev_image, resource.deferred);
  CALL_VOID_SLOT(image->info.device, image_destroy, image->native);
  free(image);
}

static anydev_status ask_driver(anydev_image *image) {
  anydev_device *device = image->info.device;
  return CALL_SLOT(device, image_create, device->native, &image->info, &image->native);
}

static anydev_status create_in_driver(anydev_image *image) {
  anydev_device *device = image->info.device;
  resource_init(&image->resource, device, destroy_in_driver);
  // A loop that creates and destroys images may never call anything else that releases them.
  if (timeline_has_deferred(device)) timeline_advance(device);
  anydev_status status = ask_driver(image);
  if (status != ANYDEV_ERROR_OUT_OF_MEMORY) return device_result(device, status);
  error_forget_from_plugin();
  timeline_drain(device);
  supply_trim(device);
  return device_result(device, ask_driver(image));
}

// ---- Either

static anydev_status create(anydev_device *device, const anydev_image_desc *desc,
                            anydev_image *image) {
  anydev_image_desc known;
  TRY(read_desc(desc, &known));
  TRY(describe(device, &known, &image->info));
  uint64_t began = trace_begin();
  TRY(images_are_in_memory(device) ? create_in_memory(image) : create_in_driver(image));
  TRACE_END(began, .name = "create image", .device = device->info.id);
  return ANYDEV_OK;
}

anydev_status anydev_image_create(anydev_device *device, const anydev_image_desc *desc,
                                  anydev_image **image) {
  if (!image) return fail_null("image");
  *image = NULL;
  REQUIRE_HANDLE(device);
  REQUIRE_SIZED(desc);
  anydev_image *created = calloc(1, sizeof *created);
  if (!created) return fail_no_memory();
  anydev_status status = create(device, desc, created);
  if (status == ANYDEV_OK) {
    *image = created;
  } else {
    free(created);
  }
  return status;
}

anydev_status anydev_image_destroy(anydev_image *image) {
  if (!image) return ANYDEV_OK;
  if (!image->pixels.block) {
    resource_release(&image->resource);
    return ANYDEV_OK;
  }
  anydev_status status = anydev_free(image->pixels.address);
  free(image);
  return status;
}

anydev_status anydev_image_get_info(const anydev_image *image, anydev_image_info *info) {
  REQUIRE_HANDLE(image);
  REQUIRE_SIZED(info);
  sized_write(info, &image->info);
  return ANYDEV_OK;
}
