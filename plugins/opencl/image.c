// The driver's images and samplers.
#include <stdlib.h>

#include "plugins/opencl/opencl.h"

struct anydev_plugin_image {
  const anydev_plugin_device *device;
  cl_mem handle;
  cl_mem buffer; // that holds the pixels of an image1d_buffer_t
  anydev_image_type type;
  size_t pixel_bytes;
};

// An image type, and the queries for its limits.
static const struct {
  cl_mem_object_type type;
  cl_device_info limits[3];
} shapes[IMAGE_SHAPE_COUNT] = {
    [ANYDEV_IMAGE_1D] = {CL_MEM_OBJECT_IMAGE1D, {CL_DEVICE_IMAGE2D_MAX_WIDTH}},
    [ANYDEV_IMAGE_2D] = {CL_MEM_OBJECT_IMAGE2D,
                         {CL_DEVICE_IMAGE2D_MAX_WIDTH, CL_DEVICE_IMAGE2D_MAX_HEIGHT}},
    [ANYDEV_IMAGE_3D] = {CL_MEM_OBJECT_IMAGE3D,
                         {CL_DEVICE_IMAGE3D_MAX_WIDTH, CL_DEVICE_IMAGE3D_MAX_HEIGHT,
                          CL_DEVICE_IMAGE3D_MAX_DEPTH}},
    [ANYDEV_IMAGE_1D_ARRAY] = {CL_MEM_OBJECT_IMAGE1D_ARRAY,
                               {CL_DEVICE_IMAGE2D_MAX_WIDTH, CL_DEVICE_IMAGE_MAX_ARRAY_SIZE}},
    [ANYDEV_IMAGE_2D_ARRAY] = {CL_MEM_OBJECT_IMAGE2D_ARRAY,
                               {CL_DEVICE_IMAGE2D_MAX_WIDTH, CL_DEVICE_IMAGE2D_MAX_HEIGHT,
                                CL_DEVICE_IMAGE_MAX_ARRAY_SIZE}},
    [ANYDEV_IMAGE_1D_BUFFER] = {CL_MEM_OBJECT_IMAGE1D_BUFFER, {CL_DEVICE_IMAGE_MAX_BUFFER_SIZE}},
};

// To such a driver's kernels, the two types are the same.
static anydev_image_type type_in_driver(const anydev_plugin_device *device,
                                        anydev_image_type type) {
  return type == ANYDEV_IMAGE_1D_BUFFER && device->is_frail ? ANYDEV_IMAGE_1D : type;
}

static cl_image_format format_of(anydev_channel_order order, anydev_channel_type type) {
  return (cl_image_format){channel_orders[order].number, channel_types[type].number};
}

// ---- What the device has

static bool has_format(const anydev_plugin_device *device, const anydev_image_desc *desc,
                       cl_mem_flags flags) {
  cl_image_format wanted = format_of(desc->channel_order, desc->channel_type);
  cl_image_format formats[512]; // more than OpenCL has pairs of an order and a type
  cl_uint count;
  if (device->api.clGetSupportedImageFormats(device->context, flags, shapes[desc->type].type,
                                             COUNT_OF(formats), formats, &count)) {
    return false;
  }
  for (size_t i = 0; i < MIN(count, COUNT_OF(formats)); i++) {
    if (formats[i].image_channel_order == wanted.image_channel_order &&
        formats[i].image_channel_data_type == wanted.image_channel_data_type) {
      return true;
    }
  }
  return false;
}

anydev_status opencl_image_support(anydev_plugin_device *device, const anydev_image_desc *desc,
                                   anydev_image_support *support) {
  ENTER_DRIVER(device);
  if (has_format(device, desc, CL_MEM_READ_ONLY)) support->access |= ANYDEV_IMAGE_READ_ONLY;
  if (has_format(device, desc, CL_MEM_WRITE_ONLY)) support->access |= ANYDEV_IMAGE_WRITE_ONLY;
  // A driver of OpenCL 1.2 may ignore the flag, but does not know the query.
  cl_uint read_write_args = 0;
  device->api.clGetDeviceInfo(device->id, CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS,
                              sizeof read_write_args, &read_write_args, NULL);
  if (read_write_args && has_format(device, desc, CL_MEM_KERNEL_READ_AND_WRITE)) {
    support->access |= ANYDEV_IMAGE_READ_WRITE;
  }
  const cl_device_info *queries = shapes[type_in_driver(device, desc->type)].limits;
  size_t *limits[] = {&support->max_width, &support->max_height, &support->max_depth};
  for (unsigned i = 0; support->access && i < COUNT_OF(limits) && queries[i]; i++) {
    TRY(CALL(&device->api, clGetDeviceInfo, device->id, queries[i], sizeof(size_t), limits[i],
             NULL));
  }
  return ANYDEV_OK;
}

// ---- Images

static cl_mem_flags flags_of(unsigned access) {
  if (access == ANYDEV_IMAGE_READ_ONLY) return CL_MEM_READ_ONLY;
  return access == ANYDEV_IMAGE_WRITE_ONLY ? CL_MEM_WRITE_ONLY : CL_MEM_READ_WRITE;
}

static anydev_status check_creation(const char *call, cl_int error) {
  return opencl_check(call,
                      error == CL_OUT_OF_RESOURCES ? CL_MEM_OBJECT_ALLOCATION_FAILURE : error);
}

static anydev_status create_handles(anydev_plugin_image *image, const anydev_image_info *info) {
  const anydev_plugin_device *device = image->device;
  cl_mem_flags flags = flags_of(info->access);
  cl_int error;
  if (image->type == ANYDEV_IMAGE_1D_BUFFER) {
    image->buffer = device->api.clCreateBuffer(device->context, flags,
                                               info->width * info->pixel_bytes, NULL, &error);
    TRY(check_creation("clCreateBuffer", error));
  }
  size_t sizes[3] = {info->width, info->height, info->depth};
  const struct image_shape *shape = &image_shapes[info->type];
  unsigned axes = shape->dims - shape->is_array;
  cl_image_desc desc = {.image_type = shapes[image->type].type,
                        .image_width = sizes[0],
                        .image_height = axes > 1 ? sizes[1] : 0,
                        .image_depth = axes > 2 ? sizes[2] : 0,
                        .image_array_size = shape->is_array ? sizes[axes] : 0,
                        .buffer = image->buffer};
  cl_image_format format = format_of(info->channel_order, info->channel_type);
  image->handle = device->api.clCreateImage(device->context, flags, &format, &desc, NULL, &error);
  return check_creation("clCreateImage", error);
}

anydev_status opencl_image_create(anydev_plugin_device *device, const anydev_image_info *info,
                                  anydev_plugin_image **image) {
  ENTER_DRIVER(device);
  *image = malloc(sizeof **image);
  if (!*image) return fail_no_memory();
  **image = (anydev_plugin_image){device, NULL, NULL, type_in_driver(device, info->type),
                                  info->pixel_bytes};
  anydev_status status = create_handles(*image, info);
  if (status != ANYDEV_OK) opencl_image_destroy(*image);
  return status;
}

void opencl_image_destroy(anydev_plugin_image *image) {
  ENTER_DRIVER(image->device);
  if (image->handle) image->device->api.clReleaseMemObject(image->handle);
  if (image->buffer) image->device->api.clReleaseMemObject(image->buffer);
  free(image);
}

// ---- Copies

#define ORIGIN(box) ((size_t[]){(box).x, (box).y, (box).z})
#define REGION(box) ((size_t[]){(box).width, (box).height, (box).depth})

static anydev_status copy_with_host(anydev_plugin_queue *queue,
                                    const anydev_plugin_image_copy *copy) {
  const struct opencl_api *api = &queue->device->api;
  const anydev_plugin_image *image = copy->image;
  // OpenCL calls a layer a slice even if it is one row, and wants 0 where there are no slices.
  size_t slice_pitch = image_shapes[image->type].dims == 3 ? copy->slice_pitch : 0;
  if (image->type == ANYDEV_IMAGE_1D_ARRAY) slice_pitch = copy->row_pitch;
  if (!copy->writes_image) {
    return CALL(api, clEnqueueReadImage, queue->handle, image->handle, CL_FALSE, ORIGIN(copy->box),
                REGION(copy->box), copy->row_pitch, slice_pitch, copy->memory.address, 0, NULL,
                NULL);
  }
  if (queue->device->reads_host_early) TRY(CALL(api, clFinish, queue->handle));
  return CALL(api, clEnqueueWriteImage, queue->handle, image->handle, CL_FALSE, ORIGIN(copy->box),
              REGION(copy->box), copy->row_pitch, slice_pitch, copy->memory.address, 0, NULL, NULL);
}

static anydev_status copy_with_buffer(anydev_plugin_queue *queue,
                                      const anydev_plugin_image_copy *copy, cl_mem buffer,
                                      size_t offset) {
  const struct opencl_api *api = &queue->device->api;
  cl_mem image = copy->image->handle;
  return copy->writes_image ? CALL(api, clEnqueueCopyBufferToImage, queue->handle, buffer, image,
                                   offset, ORIGIN(copy->box), REGION(copy->box), 0, NULL, NULL)
                            : CALL(api, clEnqueueCopyImageToBuffer, queue->handle, image, buffer,
                                   ORIGIN(copy->box), REGION(copy->box), offset, 0, NULL, NULL);
}

static anydev_status copy_with_address(anydev_plugin_queue *queue,
                                       const anydev_plugin_image_copy *copy) {
  struct place place;
  TRY(addresses_open_place(queue->device, &copy->memory, &place));
  anydev_status status = copy_with_buffer(queue, copy, place.buffer, place.offset);
  queue->device->api.clReleaseMemObject(place.buffer);
  return status;
}

anydev_status image_enqueue_copy(anydev_plugin_queue *queue, const anydev_plugin_image_copy *copy) {
  anydev_plugin_device *device = queue->device;
  const anydev_plugin_span *memory = &copy->memory;
  bool has_addresses = device->tier->has_addresses;
  // OpenCL allows any pitch, but NVIDIA's driver counts a slice in rows.
  if (copy->row_pitch % copy->image->pixel_bytes || copy->slice_pitch % copy->row_pitch) {
    return fail(ANYDEV_ERROR_UNSUPPORTED, "a pitch is not whole pixels, or not whole rows");
  }
  if (!memory->owner || (has_addresses && (device->is_cpu || memory->kind != ANYDEV_MEMORY_DEVICE)))
    return copy_with_host(queue, copy);
  if (copy->has_gaps || memory->offset % copy->image->pixel_bytes) {
    return fail(ANYDEV_ERROR_UNSUPPORTED, "OpenCL copies only whole, packed pixels of a buffer");
  }
  if (device->miscounts_layers && copy->image->type == ANYDEV_IMAGE_1D_ARRAY) {
    return fail(ANYDEV_ERROR_UNSUPPORTED, "the driver copies a 1-D array only with the host");
  }
  if (has_addresses) return copy_with_address(queue, copy);
  if (device->is_frail) return fail(ANYDEV_ERROR_UNSUPPORTED, "it takes no sub-buffer");
  cl_mem view;
  size_t offset;
  anydev_status status = buffer_claim_view(queue, memory, !copy->writes_image, &view, &offset);
  if (status == ANYDEV_OK) status = copy_with_buffer(queue, copy, view, offset);
  order_end(queue);
  return status;
}

// ---- Arguments

static anydev_status find_sampler(anydev_plugin_device *device, size_t flags, cl_sampler *sampler) {
  cl_int error = CL_SUCCESS;
  os_lock(&device->lock);
  if (!device->samplers[flags]) {
    device->samplers[flags] = device->api.clCreateSampler(
        device->context, (flags & ANYDEV_SAMPLER_NORMALIZED) != 0,
        CL_ADDRESS_NONE + sampler_address_mode(flags),
        flags & ANYDEV_SAMPLER_LINEAR ? CL_FILTER_LINEAR : CL_FILTER_NEAREST, &error);
  }
  *sampler = device->samplers[flags];
  os_unlock(&device->lock);
  return opencl_check("clCreateSampler", error);
}

anydev_status image_set_arg(anydev_plugin_device *device, cl_kernel kernel, cl_uint index,
                            const anydev_plugin_arg *arg) {
  if (arg->kind == ANYDEV_ARG_IMAGE) {
    const anydev_plugin_image *image = arg->memory.handle;
    return CALL(&device->api, clSetKernelArg, kernel, index, sizeof(cl_mem), &image->handle);
  }
  cl_sampler sampler;
  TRY(find_sampler(device, arg->size, &sampler));
  return CALL(&device->api, clSetKernelArg, kernel, index, sizeof(cl_sampler), &sampler);
}
