/* Images and samplers, for kernels that take image2d_t, sampler_t and their like.
 *
 * An image is a grid of pixels on one device. It has no address: the host writes and reads boxes of
 * it, and kernels use read_imagef, write_imagef and the rest. A device has images if its info has
 * ANYDEV_FEATURE_IMAGES.
 *
 * The rules at the top of anydev.h hold here too. */
#ifndef ANYDEV_IMAGE_H
#define ANYDEV_IMAGE_H

#include "anydev.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct anydev_image anydev_image;

/* An array's layers are its last dimension: the height of a 1D_ARRAY, the depth of a 2D_ARRAY. */
typedef enum {
  ANYDEV_IMAGE_1D = 0,        /* image1d_t */
  ANYDEV_IMAGE_2D = 1,        /* image2d_t */
  ANYDEV_IMAGE_3D = 2,        /* image3d_t */
  ANYDEV_IMAGE_1D_ARRAY = 3,  /* image1d_array_t */
  ANYDEV_IMAGE_2D_ARRAY = 4,  /* image2d_array_t */
  ANYDEV_IMAGE_1D_BUFFER = 5, /* image1d_buffer_t: it takes no sampler, and may be far wider */
  ANYDEV_IMAGE_TYPE_MAX_ENUM = 0x7fffffff
} anydev_image_type;

/* A pixel's channels, as they lie in memory. A kernel always sees (r, g, b, a); a missing colour
 * is 0, and a missing alpha 1. */
typedef enum {
  ANYDEV_CHANNELS_R = 0,
  ANYDEV_CHANNELS_A = 1,
  ANYDEV_CHANNELS_RG = 2,
  ANYDEV_CHANNELS_RGBA = 3,
  ANYDEV_CHANNELS_BGRA = 4,      /* of 8 bits each */
  ANYDEV_CHANNELS_ARGB = 5,      /* of 8 bits each */
  ANYDEV_CHANNELS_INTENSITY = 6, /* one that is not an integer, seen as (i, i, i, i) */
  ANYDEV_CHANNELS_LUMINANCE = 7, /* one that is not an integer, seen as (l, l, l, 1) */
  ANYDEV_CHANNEL_ORDER_MAX_ENUM = 0x7fffffff
} anydev_channel_order;

/* A kernel sees UNORM as a float from 0 to 1, and SNORM as one from -1 to 1. */
typedef enum {
  ANYDEV_CHANNEL_UNORM8 = 0,
  ANYDEV_CHANNEL_UNORM16 = 1,
  ANYDEV_CHANNEL_SNORM8 = 2,
  ANYDEV_CHANNEL_SNORM16 = 3,
  ANYDEV_CHANNEL_UINT8 = 4,
  ANYDEV_CHANNEL_UINT16 = 5,
  ANYDEV_CHANNEL_UINT32 = 6,
  ANYDEV_CHANNEL_INT8 = 7,
  ANYDEV_CHANNEL_INT16 = 8,
  ANYDEV_CHANNEL_INT32 = 9,
  ANYDEV_CHANNEL_HALF = 10,
  ANYDEV_CHANNEL_FLOAT = 11,
  ANYDEV_CHANNEL_TYPE_MAX_ENUM = 0x7fffffff
} anydev_channel_type;

typedef struct {
  size_t struct_size;
  anydev_image_type type;
  anydev_channel_order channel_order;
  anydev_channel_type channel_type;
  size_t width, height, depth; /* in pixels; 0 or 1 in a dimension that the type lacks */
} anydev_image_desc;

/* The parameters that an image can be given to. */
enum {
  ANYDEV_IMAGE_READ_ONLY = 1,
  ANYDEV_IMAGE_WRITE_ONLY = 2,
  ANYDEV_IMAGE_READ_WRITE = 4 /* of OpenCL C 3.0 */
};

typedef struct {
  size_t struct_size; /* set by the caller */
  unsigned access;    /* ANYDEV_IMAGE_READ_ONLY and the rest; 0 if the device has no such image */
  size_t max_width, max_height, max_depth;
} anydev_image_support;

/* What the device can do with images of this type and these channels. The sizes in `desc` are
 * ignored. It opens the device, and succeeds even if that has no images at all. */
ANYDEV_API anydev_status anydev_image_get_support(anydev_device *device,
                                                  const anydev_image_desc *desc,
                                                  anydev_image_support *support);

/* The pixels start undefined. UNSUPPORTED for a type or channels that the device lacks, and
 * TOO_LARGE past its limits. Destroy never waits, and submitted work runs. */
ANYDEV_API anydev_status anydev_image_create(anydev_device *device, const anydev_image_desc *desc,
                                             anydev_image **image);
ANYDEV_API anydev_status anydev_image_destroy(anydev_image *image);

typedef struct {
  size_t struct_size; /* set by the caller */
  anydev_device *device;
  anydev_image_type type;
  anydev_channel_order channel_order;
  anydev_channel_type channel_type;
  unsigned access;
  size_t width, height, depth; /* 1 in a dimension that the type lacks */
  size_t pixel_bytes;
} anydev_image_info;

ANYDEV_API anydev_status anydev_image_get_info(const anydev_image *image, anydev_image_info *info);

/* Part of an image, in pixels. A dimension that the image lacks starts at 0 and has a size of 0 or
 * 1. A size of 0 in any other makes the box empty. */
typedef struct {
  size_t x, y, z;
  size_t width, height, depth;
} anydev_image_box;

/* Copy the pixels of `box`, or all of them if that is NULL, from or to any memory that anydev_copy
 * takes. They wait when it would. They may also wait for another device's memory, or where the
 * driver must go through the host. `queue` is any queue of the image's device. The pitches are the
 * memory's: the bytes from one row to the next, and from one slice of rows to the next. A pitch of
 * 0 means that there are no gaps. */
ANYDEV_API anydev_status anydev_image_write(anydev_queue *queue, anydev_image *image,
                                            const anydev_image_box *box, const void *from,
                                            size_t row_pitch, size_t slice_pitch);
ANYDEV_API anydev_status anydev_image_read(anydev_queue *queue, anydev_image *image,
                                           const anydev_image_box *box, void *to, size_t row_pitch,
                                           size_t slice_pitch);

/* A sampler is a plain value: these joined with |. With none, it gives the nearest pixel, takes
 * coordinates in pixels, and the kernel must keep them inside the image. */
enum {
  ANYDEV_SAMPLER_NEAREST = 0,
  ANYDEV_SAMPLER_LINEAR = 1,     /* blends the nearest pixels, which must not be integers */
  ANYDEV_SAMPLER_NORMALIZED = 2, /* coordinates run from 0 to 1 */

  /* What lies outside the image. Give one at most; the last two need NORMALIZED. */
  ANYDEV_SAMPLER_CLAMP_TO_EDGE = 4,
  ANYDEV_SAMPLER_CLAMP = 8, /* a border of zeros, with an alpha of 1 if the image has none */
  ANYDEV_SAMPLER_REPEAT = 16,
  ANYDEV_SAMPLER_MIRRORED_REPEAT = 32
};

static inline anydev_arg anydev_arg_image(const anydev_image *image) {
  return anydev_arg_make(ANYDEV_ARG_IMAGE, 0, image);
}

#define ANYDEV_IMAGE(image) anydev_arg_image(image)
#define ANYDEV_SAMPLER(flags) anydev_arg_make(ANYDEV_ARG_SAMPLER, (flags), NULL)

#ifdef __cplusplus
}
#endif

#endif /* ANYDEV_IMAGE_H */
