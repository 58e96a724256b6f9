// The test driver's images and samplers, which are PoCL's. Only its first device has any.
#include <string.h>

#include "driver.h"

enum { MAX_SIZE = 2048, MAX_LAYERS = 64 };

// NOLINTBEGIN(bugprone-reserved-identifier): the headers name these
struct _ze_image_handle_t {
  cl_mem handle;
  uint32_t sizes[3]; // with the layers after the other dimensions
  size_t pixel_bytes;
  bool is_writable;
  int pending_commands;
};

struct _ze_sampler_handle_t {
  cl_sampler handle;
};
// NOLINTEND(bugprone-reserved-identifier)

ze_result_t get_image_limits(ze_device_handle_t device, ze_device_image_properties_t *out) {
  DEMAND_PLAIN(out, DEVICE_IMAGE_PROPERTIES);
  if (device->ordinal != 0) return ZE_RESULT_SUCCESS;
  out->maxImageDims1D = out->maxImageDims2D = out->maxImageDims3D = MAX_SIZE;
  out->maxImageArraySlices = MAX_LAYERS;
  out->maxSamplers = out->maxReadImageArgs = out->maxWriteImageArgs = 16;
  return ZE_RESULT_SUCCESS;
}

// ---- Images

// Returns the bytes of a pixel, or 0 for a format that OpenCL has no name for.
static size_t translate(const ze_image_format_t *format, cl_image_format *result) {
  static const struct {
    size_t channels, bytes;
  } layouts[] = {{1, 1}, {1, 2}, {1, 4}, {2, 1}, {4, 1}, {2, 2}, {4, 2}, {2, 4}, {4, 4}};
  static const cl_channel_type types[][3] = {
      [ZE_IMAGE_FORMAT_TYPE_UINT] = {CL_UNSIGNED_INT8, CL_UNSIGNED_INT16, CL_UNSIGNED_INT32},
      [ZE_IMAGE_FORMAT_TYPE_SINT] = {CL_SIGNED_INT8, CL_SIGNED_INT16, CL_SIGNED_INT32},
      [ZE_IMAGE_FORMAT_TYPE_UNORM] = {CL_UNORM_INT8, CL_UNORM_INT16},
      [ZE_IMAGE_FORMAT_TYPE_SNORM] = {CL_SNORM_INT8, CL_SNORM_INT16},
      [ZE_IMAGE_FORMAT_TYPE_FLOAT] = {0, CL_HALF_FLOAT, CL_FLOAT}};
  static const struct {
    const char *swizzle;
    size_t channels;
    cl_channel_order order;
  } orders[] = {{"R001", 1, CL_R}, {"RG01", 2, CL_RG}, {"RGBA", 4, CL_RGBA}, {"BGRA", 4, CL_BGRA}};
  static const char letters[] = "RGBA01X";
  if (format->layout >= COUNT_OF(layouts)) return 0;
  size_t channels = layouts[format->layout].channels;
  size_t bytes = layouts[format->layout].bytes;
  char swizzle[] = {letters[format->x], letters[format->y], letters[format->z], letters[format->w],
                    '\0'};
  for (size_t i = 0; i < COUNT_OF(orders); i++) {
    if (orders[i].channels != channels || strcmp(orders[i].swizzle, swizzle) != 0) continue;
    *result = (cl_image_format){orders[i].order, types[format->type][bytes / 2]};
    return result->image_channel_data_type ? channels * bytes : 0;
  }
  return 0;
}

static ze_result_t get_properties(ze_device_handle_t device, const ze_image_desc_t *how,
                                  ze_image_properties_t *out) {
  (void)device;
  DEMAND_PLAIN(how, IMAGE_DESC);
  DEMAND_PLAIN(out, IMAGE_PROPERTIES);
  cl_image_format format;
  DEMAND(translate(&how->format, &format), "the layout, type and swizzle do not go together");
  cl_mem trial = engine.api.clCreateImage(engine.context, 0, &format,
                                          &(cl_image_desc){CL_MEM_OBJECT_IMAGE1D, .image_width = 1},
                                          NULL, NULL);
  out->samplerFilterFlags = trial ? ZE_IMAGE_SAMPLER_FILTER_FLAG_LINEAR : 0;
  if (trial) engine.api.clReleaseMemObject(trial);
  return ZE_RESULT_SUCCESS;
}

static ze_result_t create_image(ze_context_handle_t context, ze_device_handle_t device,
                                const ze_image_desc_t *how, ze_image_handle_t *image) {
  static const cl_mem_object_type types[] = {CL_MEM_OBJECT_IMAGE1D, CL_MEM_OBJECT_IMAGE1D_ARRAY,
                                             CL_MEM_OBJECT_IMAGE2D, CL_MEM_OBJECT_IMAGE2D_ARRAY,
                                             CL_MEM_OBJECT_IMAGE3D};
  (void)context;
  DEMAND_PLAIN(how, IMAGE_DESC);
  DEMAND(device->ordinal == 0 && how->type < COUNT_OF(types) && !how->miplevels, "no such image");
  struct _ze_image_handle_t made = {.sizes = {(uint32_t)how->width, 1, 1},
                                    .is_writable = how->flags & ZE_IMAGE_FLAG_KERNEL_WRITE};
  if (how->type >= ZE_IMAGE_TYPE_2D) made.sizes[1] = how->height;
  if (how->type == ZE_IMAGE_TYPE_3D) made.sizes[2] = how->depth;
  if (how->type == ZE_IMAGE_TYPE_1DARRAY) made.sizes[1] = how->arraylevels;
  if (how->type == ZE_IMAGE_TYPE_2DARRAY) made.sizes[2] = how->arraylevels;
  for (int i = 0; i < 3; i++) {
    DEMAND(made.sizes[i] - 1 < MAX_SIZE && how->arraylevels <= MAX_LAYERS,
           "a size is 0 or too large");
  }
  cl_image_format format;
  made.pixel_bytes = translate(&how->format, &format);
  DEMAND(made.pixel_bytes, "the layout, type and swizzle do not go together");
  cl_image_desc desc = {types[how->type], how->width, how->height, how->depth,
                        .image_array_size = how->arraylevels};
  made.handle =
      engine.api.clCreateImage(engine.context, CL_MEM_READ_WRITE, &format, &desc, NULL, NULL);
  if (!made.handle) return ZE_RESULT_ERROR_UNSUPPORTED_IMAGE_FORMAT;
  *image = memcpy(object_create(sizeof made), &made, sizeof made);
  return ZE_RESULT_SUCCESS;
}

static ze_result_t destroy_image(ze_image_handle_t image) {
  LOCK_DRIVER();
  DEMAND(image->pending_commands == 0, "commands still use the image");
  engine.api.clReleaseMemObject(image->handle);
  return object_destroy(image);
}

void add_image_functions(ze_image_dditable_t *table) {
  table->pfnGetProperties = get_properties;
  table->pfnCreate = create_image;
  table->pfnDestroy = destroy_image;
}

// ---- Commands, under the lock

size_t image_copy_capture(const struct image_copy *copy) {
  const ze_image_region_t *region = &copy->region;
  const uint32_t *sizes = copy->image->sizes;
  if (region->originX + region->width > sizes[0] || region->originY + region->height > sizes[1] ||
      region->originZ + region->depth > sizes[2]) {
    return 0;
  }
  copy->image->pending_commands++;
  return copy->image->pixel_bytes * region->width * region->height * region->depth;
}

void image_copy_run(const struct image_copy *copy) {
  const ze_image_region_t *region = &copy->region;
  size_t origin[] = {region->originX, region->originY, region->originZ};
  size_t sizes[] = {region->width, region->height, region->depth};
  cl_mem image = copy->image->handle;
  if (copy->from ? engine.api.clEnqueueWriteImage(engine.queue, image, CL_TRUE, origin, sizes, 0, 0,
                                                  copy->from, 0, NULL, NULL)
                 : engine.api.clEnqueueReadImage(engine.queue, image, CL_TRUE, origin, sizes, 0, 0,
                                                 copy->to, 0, NULL, NULL)) {
    violation(__func__, "PoCL refused the copy");
  }
  copy->image->pending_commands--;
}

ze_result_t image_arg_capture(const anydev_param *param, ze_image_handle_t image) {
  DEMAND(image->is_writable || strstr(param->type_name, "read_only"),
         "the image was not created for kernels to write");
  image->pending_commands++;
  return ZE_RESULT_SUCCESS;
}

cl_int image_arg_set(cl_kernel kernel, cl_uint index, anydev_arg_kind kind, void *handle) {
  if (kind == ANYDEV_ARG_SAMPLER) {
    ze_sampler_handle_t sampler = handle;
    return engine.api.clSetKernelArg(kernel, index, sizeof(cl_sampler), &sampler->handle);
  }
  ze_image_handle_t image = handle;
  image->pending_commands--;
  return engine.api.clSetKernelArg(kernel, index, sizeof(cl_mem), &image->handle);
}

// ---- Samplers. They last as long as the device does, so they are not counted as objects.

static ze_result_t create_sampler(ze_context_handle_t context, ze_device_handle_t device,
                                  const ze_sampler_desc_t *how, ze_sampler_handle_t *sampler) {
  static const cl_addressing_mode modes[] = {
      [ZE_SAMPLER_ADDRESS_MODE_NONE] = CL_ADDRESS_NONE,
      [ZE_SAMPLER_ADDRESS_MODE_REPEAT] = CL_ADDRESS_REPEAT,
      [ZE_SAMPLER_ADDRESS_MODE_CLAMP] = CL_ADDRESS_CLAMP_TO_EDGE,
      [ZE_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER] = CL_ADDRESS_CLAMP,
      [ZE_SAMPLER_ADDRESS_MODE_MIRROR] = CL_ADDRESS_MIRRORED_REPEAT};
  static struct _ze_sampler_handle_t samplers[COUNT_OF(modes)][2][2];
  (void)context, (void)device;
  LOCK_DRIVER();
  DEMAND_PLAIN(how, SAMPLER_DESC);
  DEMAND(how->addressMode < COUNT_OF(modes) && how->filterMode < 2 && how->isNormalized < 2,
         "no such sampler");
  *sampler = &samplers[how->addressMode][how->filterMode][how->isNormalized];
  DEMAND(!(*sampler)->handle, "a second sampler of one kind is a leak");
  bool is_linear = how->filterMode == ZE_SAMPLER_FILTER_MODE_LINEAR;
  (*sampler)->handle =
      engine.api.clCreateSampler(engine.context, how->isNormalized, modes[how->addressMode],
                                 is_linear ? CL_FILTER_LINEAR : CL_FILTER_NEAREST, NULL);
  return (*sampler)->handle ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_INVALID_ARGUMENT;
}

void add_sampler_functions(ze_sampler_dditable_t *table) {
  table->pfnCreate = create_sampler;
}
