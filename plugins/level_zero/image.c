// The driver's images and samplers.
#include <stdlib.h>

#include "plugins/level_zero/level_zero.h"

struct anydev_plugin_image {
  const anydev_plugin_device *device;
  ze_image_handle_t handle;
};

// ---- Descriptions

#define SWIZZLE(x, y, z, w)                                                                \
  {                                                                                        \
    ZE_IMAGE_FORMAT_SWIZZLE_##x, ZE_IMAGE_FORMAT_SWIZZLE_##y, ZE_IMAGE_FORMAT_SWIZZLE_##z, \
        ZE_IMAGE_FORMAT_SWIZZLE_##w                                                        \
  }

enum { ANY_ACCESS = ANYDEV_IMAGE_READ_ONLY | ANYDEV_IMAGE_WRITE_ONLY | ANYDEV_IMAGE_READ_WRITE };

// Level Zero has swizzles in place of orders, and does not say what a write through one does. For
// the orders that are missing, Intel's driver would give wrong pixels or report another order.
static const struct {
  unsigned access;
  ze_image_format_swizzle_t swizzle[4];
} orders[CHANNEL_ORDER_COUNT] = {
    [ANYDEV_CHANNELS_R] = {ANY_ACCESS, SWIZZLE(R, 0, 0, 1)},
    [ANYDEV_CHANNELS_RG] = {ANY_ACCESS, SWIZZLE(R, G, 0, 1)},
    [ANYDEV_CHANNELS_RGBA] = {ANY_ACCESS, SWIZZLE(R, G, B, A)},
    [ANYDEV_CHANNELS_BGRA] = {ANYDEV_IMAGE_READ_ONLY, SWIZZLE(B, G, R, A)},
};

static ze_image_format_t format_of(const anydev_image_info *info) {
#define LAYOUTS(a, b, c) \
  { ZE_IMAGE_FORMAT_LAYOUT_##a, ZE_IMAGE_FORMAT_LAYOUT_##b, ZE_IMAGE_FORMAT_LAYOUT_##c }
  // By half the number of channels, and half the bytes of each.
  static const ze_image_format_layout_t layouts[3][3] = {
      LAYOUTS(8, 16, 32), LAYOUTS(8_8, 16_16, 32_32), LAYOUTS(8_8_8_8, 16_16_16_16, 32_32_32_32)};
#define TYPE(ours, theirs) [ANYDEV_CHANNEL_##ours] = ZE_IMAGE_FORMAT_TYPE_##theirs
  static const ze_image_format_type_t types[CHANNEL_TYPE_COUNT] = {
      TYPE(UNORM8, UNORM), TYPE(UNORM16, UNORM), TYPE(SNORM8, SNORM), TYPE(SNORM16, SNORM),
      TYPE(UINT8, UINT),   TYPE(UINT16, UINT),   TYPE(UINT32, UINT),  TYPE(INT8, SINT),
      TYPE(INT16, SINT),   TYPE(INT32, SINT),    TYPE(HALF, FLOAT),   TYPE(FLOAT, FLOAT)};
  const ze_image_format_swizzle_t *swizzle = orders[info->channel_order].swizzle;
  unsigned count = channel_orders[info->channel_order].count;
  return (ze_image_format_t){layouts[count / 2][channel_types[info->channel_type].bytes / 2],
                             types[info->channel_type],
                             swizzle[0],
                             swizzle[1],
                             swizzle[2],
                             swizzle[3]};
}

static ze_image_desc_t describe(const anydev_image_info *info) {
  static const ze_image_type_t types[IMAGE_SHAPE_COUNT] = {
      [ANYDEV_IMAGE_1D] = ZE_IMAGE_TYPE_1D,
      [ANYDEV_IMAGE_2D] = ZE_IMAGE_TYPE_2D,
      [ANYDEV_IMAGE_3D] = ZE_IMAGE_TYPE_3D,
      [ANYDEV_IMAGE_1D_ARRAY] = ZE_IMAGE_TYPE_1DARRAY,
      [ANYDEV_IMAGE_2D_ARRAY] = ZE_IMAGE_TYPE_2DARRAY};
  uint32_t sizes[3] = {(uint32_t)info->width, (uint32_t)info->height, (uint32_t)info->depth};
  const struct image_shape *shape = &image_shapes[info->type];
  unsigned axes = shape->dims - shape->is_array;
  return (ze_image_desc_t){
      .stype = ZE_STRUCTURE_TYPE_IMAGE_DESC,
      .flags = info->access == ANYDEV_IMAGE_READ_ONLY ? 0 : ZE_IMAGE_FLAG_KERNEL_WRITE,
      .type = types[info->type],
      .format = format_of(info),
      .width = sizes[0],
      .height = axes > 1 ? sizes[1] : 1,
      .depth = axes > 2 ? sizes[2] : 1,
      .arraylevels = shape->is_array ? sizes[axes] : 0};
}

// ---- What the device has

bool images_read_limits(anydev_plugin_device *device) {
  ze_device_image_properties_t *limits = &device->image_limits;
  *limits = (ze_device_image_properties_t){.stype = ZE_STRUCTURE_TYPE_DEVICE_IMAGE_PROPERTIES};
  return device->api.zeDeviceGetImageProperties(device->handle, limits) == ZE_RESULT_SUCCESS &&
         limits->maxImageDims2D && limits->maxReadImageArgs && limits->maxSamplers;
}

anydev_status level_zero_image_support(anydev_plugin_device *device, const anydev_image_desc *desc,
                                       anydev_image_support *support) {
  const ze_device_image_properties_t *limits = &device->image_limits;
  const struct image_shape *shape = &image_shapes[desc->type];
  unsigned axes = shape->dims - shape->is_array;
  uint32_t by_axes[] = {limits->maxImageDims1D, limits->maxImageDims2D, limits->maxImageDims3D};
  size_t *sizes[] = {&support->max_width, &support->max_height, &support->max_depth};
  unsigned access = orders[desc->channel_order].access;
  if (!limits->maxWriteImageArgs) access &= ANYDEV_IMAGE_READ_ONLY;
  // Intel's driver states a limit for buffer images, and refuses to create one.
  if (!access || desc->type == ANYDEV_IMAGE_1D_BUFFER || !by_axes[axes - 1] ||
      (shape->is_array && !limits->maxImageArraySlices)) {
    return ANYDEV_OK;
  }
  ze_image_desc_t smallest = describe(&(anydev_image_info){0, NULL, desc->type, desc->channel_order,
                                                           desc->channel_type, access, 1, 1, 1, 0});
  ze_image_properties_t properties = {.stype = ZE_STRUCTURE_TYPE_IMAGE_PROPERTIES};
  if (device->api.zeImageGetProperties(device->handle, &smallest, &properties) ||
      !properties.samplerFilterFlags) {
    return ANYDEV_OK;
  }
  support->access = access;
  for (unsigned i = 0; i < COUNT_OF(sizes); i++) {
    *sizes[i] = i < axes ? by_axes[axes - 1] : limits->maxImageArraySlices;
  }
  return ANYDEV_OK;
}

// ---- Images

anydev_status level_zero_image_create(anydev_plugin_device *device, const anydev_image_info *info,
                                      anydev_plugin_image **image) {
  ze_image_desc_t description = describe(info);
  *image = malloc(sizeof **image);
  if (!*image) return fail_no_memory();
  (*image)->device = device;
  anydev_status status =
      CALL(device, zeImageCreate, device->context, device->handle, &description, &(*image)->handle);
  if (status != ANYDEV_OK) free(*image);
  return status;
}

void level_zero_image_destroy(anydev_plugin_image *image) {
  image->device->api.zeImageDestroy(image->handle);
  free(image);
}

anydev_status level_zero_image_copy(anydev_plugin_device *device, anydev_plugin_queue *queue,
                                    const anydev_plugin_image_copy *copy) {
  if (copy->has_gaps) return fail(ANYDEV_ERROR_UNSUPPORTED, "Level Zero copies only packed pixels");
  const anydev_image_box *box = &copy->box;
  ze_image_region_t region = {(uint32_t)box->x,     (uint32_t)box->y,      (uint32_t)box->z,
                              (uint32_t)box->width, (uint32_t)box->height, (uint32_t)box->depth};
  ze_image_handle_t image = copy->image->handle;
  void *memory = copy->memory.address;
  list_enter(queue);
  return list_leave(queue, copy->writes_image
                               ? CALL(device, zeCommandListAppendImageCopyFromMemory, queue->list,
                                      image, memory, &region, NULL, 0, NULL)
                               : CALL(device, zeCommandListAppendImageCopyToMemory, queue->list,
                                      memory, image, &region, NULL, 0, NULL));
}

// ---- Arguments

static anydev_status create_sampler(const anydev_plugin_device *device, size_t flags,
                                    ze_sampler_handle_t *sampler) {
  // Before API 1.3, Intel's driver took each way to clamp for the other.
  bool is_swapped = device->properties.vendorId == INTEL && device->api_version < API_VERSION(1, 3);
  ze_sampler_address_mode_t modes[] = {
      ZE_SAMPLER_ADDRESS_MODE_NONE,
      is_swapped ? ZE_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER : ZE_SAMPLER_ADDRESS_MODE_CLAMP,
      is_swapped ? ZE_SAMPLER_ADDRESS_MODE_CLAMP : ZE_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER,
      ZE_SAMPLER_ADDRESS_MODE_REPEAT, ZE_SAMPLER_ADDRESS_MODE_MIRROR};
  ze_sampler_desc_t description = {.stype = ZE_STRUCTURE_TYPE_SAMPLER_DESC,
                                   .addressMode = modes[sampler_address_mode(flags)],
                                   .filterMode = flags & ANYDEV_SAMPLER_LINEAR
                                                     ? ZE_SAMPLER_FILTER_MODE_LINEAR
                                                     : ZE_SAMPLER_FILTER_MODE_NEAREST,
                                   .isNormalized = (flags & ANYDEV_SAMPLER_NORMALIZED) != 0};
  return CALL(device, zeSamplerCreate, device->context, device->handle, &description, sampler);
}

anydev_status image_set_arg(anydev_plugin_device *device, ze_kernel_handle_t kernel, uint32_t index,
                            const anydev_plugin_arg *arg) {
  if (arg->kind == ANYDEV_ARG_IMAGE) {
    const anydev_plugin_image *image = arg->memory.handle;
    return CALL(device, zeKernelSetArgumentValue, kernel, index, sizeof(ze_image_handle_t),
                &image->handle);
  }
  ze_sampler_handle_t *sampler = &device->samplers[arg->size];
  os_lock(&device->sampler_lock);
  anydev_status status = *sampler ? ANYDEV_OK : create_sampler(device, arg->size, sampler);
  os_unlock(&device->sampler_lock);
  TRY(status);
  return CALL(device, zeKernelSetArgumentValue, kernel, index, sizeof(ze_sampler_handle_t),
              sampler);
}
