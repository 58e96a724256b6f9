#include "core/image/argument.h"

#include <string.h>

#include "base/text.h"
#include "core/image/image.h"

#define refuse(use, status, format, ...)                                                        \
  fail(ANYDEV_ERROR_##status, "%s: kernel \"%s\" argument %zu " format, (use)->device->info.id, \
       (use)->kernel, (use)->index, __VA_ARGS__)

// ---- Images

// OpenCL C also has types that anydev lacks, such as image2d_array_depth_t.
bool image_type_is_built_in(const char *type_name) {
  const char *space = strrchr(type_name, ' ');
  const char *type = space ? space + 1 : type_name;
  if (text_starts_with(type, "image2d_") &&
      (text_ends_with(type, "_depth_t") || text_ends_with(type, "_msaa_t"))) {
    return true;
  }
  for (size_t i = 0; i < IMAGE_SHAPE_COUNT; i++) {
    if (strcmp(type, image_shapes[i].name) == 0) return true;
  }
  return false;
}

// A driver may give the name of a typedef, which tells the access but not the type.
static anydev_status check_type(const struct image_arg *use, const anydev_image_info *image) {
  const char *wanted = use->param->type_name;
  const char *type = wanted;
  for (unsigned access = 1; access <= ANYDEV_IMAGE_READ_WRITE; access <<= 1) {
    if (!text_skip(&type, image_access_name(access)) || !text_skip(&type, " ")) continue;
    if (image->access & access) break;
    return refuse(use, UNSUPPORTED, "is an " IMAGE_KIND ", which cannot be %s on this device",
                  IMAGE_KIND_ARGS(image), image_access_name(access));
  }
  const char *given = image_shapes[image->type].name;
  if (strcmp(type, given) == 0 || !image_type_is_built_in(type)) return ANYDEV_OK;
  return refuse(use, INVALID_ARGUMENT, "is an %s, the kernel takes %s", given, wanted);
}

static anydev_status resolve_image(struct image_arg *use, anydev_image *image,
                                   anydev_plugin_arg *resolved) {
  if (!image) return refuse(use, INVALID_ARGUMENT, "is %s", "a NULL image");
  if (image->info.device != use->device) {
    return refuse(use, INVALID_ARGUMENT, "is an image of %s", image->info.device->info.id);
  }
  if (use->param) TRY(check_type(use, &image->info));
  if (images_are_in_memory(use->device)) {
    use->pixels = &image->pixels;
    *resolved =
        (anydev_plugin_arg){ANYDEV_ARG_VALUE, .size = sizeof image->view, .value = &image->view,
                            .memory = region_driver_span(&image->pixels)};
  } else {
    use->resource = &image->resource;
    *resolved = (anydev_plugin_arg){ANYDEV_ARG_IMAGE, .memory.handle = image->native};
  }
  return ANYDEV_OK;
}

// ---- Samplers

static const char *sampler_defect(size_t flags) {
  size_t address = flags & SAMPLER_ADDRESS_FLAGS;
  if (flags >= SAMPLER_FLAGS_END) return "unknown flags";
  if (address & (address - 1)) return "more than one way to treat what is outside the image";
  if (address >= ANYDEV_SAMPLER_REPEAT && !(flags & ANYDEV_SAMPLER_NORMALIZED)) {
    return "repetition but not ANYDEV_SAMPLER_NORMALIZED, which that needs";
  }
  return NULL;
}

// The sampler as a kernel from our compiler takes it.
static const uint32_t *sampler_bits(size_t flags) {
#define BY_FILTER(bits) \
  { SAMPLER_FILTER_NEAREST | (bits), SAMPLER_FILTER_LINEAR | (bits) }
#define BY_COORDS(address)                                               \
  {                                                                      \
    BY_FILTER(SAMPLER_ADDRESS_##address),                                \
        BY_FILTER(SAMPLER_ADDRESS_##address | SAMPLER_NORMALIZED_COORDS) \
  }
  static const uint32_t bits[][2][2] = {BY_COORDS(NONE), BY_COORDS(CLAMP_TO_EDGE), BY_COORDS(CLAMP),
                                        BY_COORDS(REPEAT), BY_COORDS(MIRRORED_REPEAT)};
  return &bits[sampler_address_mode(flags)][(flags & ANYDEV_SAMPLER_NORMALIZED) != 0]
              [(flags & ANYDEV_SAMPLER_LINEAR) != 0];
}

static anydev_status resolve_sampler(const struct image_arg *use, size_t flags,
                                     anydev_plugin_arg *resolved) {
  const char *defect = sampler_defect(flags);
  if (defect) return refuse(use, INVALID_ARGUMENT, "is a sampler (0x%zx) with %s", flags, defect);
  *resolved = images_are_in_memory(use->device)
                  ? (anydev_plugin_arg){ANYDEV_ARG_VALUE, .size = sizeof(uint32_t),
                                        .value = sampler_bits(flags)}
                  : (anydev_plugin_arg){ANYDEV_ARG_SAMPLER, .size = flags};
  return ANYDEV_OK;
}

anydev_status image_arg_resolve(struct image_arg *use, const anydev_arg *arg,
                                anydev_plugin_arg *resolved) {
  const char *what = arg->kind == ANYDEV_ARG_IMAGE ? "an image" : "a sampler";
  if (!device_has_images(use->device)) {
    return refuse(use, UNSUPPORTED, "is %s, and this device has no images", what);
  }
  if (!use->param && images_are_in_memory(use->device)) {
    return refuse(use, INVALID_ARGUMENT, "is %s, which only a kernel in OpenCL C takes", what);
  }
  return arg->kind == ANYDEV_ARG_IMAGE ? resolve_image(use, (anydev_image *)arg->data, resolved)
                                       : resolve_sampler(use, arg->size, resolved);
}
