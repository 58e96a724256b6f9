#include "formats/image_format.h"

#include "formats/image_view.h"

const struct image_shape image_shapes[] = {
    [ANYDEV_IMAGE_1D] = {"image1d_t", 1, false},
    [ANYDEV_IMAGE_2D] = {"image2d_t", 2, false},
    [ANYDEV_IMAGE_3D] = {"image3d_t", 3, false},
    [ANYDEV_IMAGE_1D_ARRAY] = {"image1d_array_t", 2, true},
    [ANYDEV_IMAGE_2D_ARRAY] = {"image2d_array_t", 3, true},
    [ANYDEV_IMAGE_1D_BUFFER] = {"image1d_buffer_t", 1, false},
};

#define ORDER(name, count) [ANYDEV_CHANNELS_##name] = {#name, IMAGE_ORDER_##name, count}

const struct channel_order channel_orders[] = {
    ORDER(R, 1),    ORDER(A, 1),    ORDER(RG, 2),        ORDER(RGBA, 4),
    ORDER(BGRA, 4), ORDER(ARGB, 4), ORDER(INTENSITY, 1), ORDER(LUMINANCE, 1),
};

#define TYPE(name, number, bytes, is_integer) \
  [ANYDEV_CHANNEL_##name] = {#name, IMAGE_TYPE_##number, bytes, is_integer}

const struct channel_type channel_types[] = {
    TYPE(UNORM8, UNORM_INT8, 1, false),    TYPE(UNORM16, UNORM_INT16, 2, false),
    TYPE(SNORM8, SNORM_INT8, 1, false),    TYPE(SNORM16, SNORM_INT16, 2, false),
    TYPE(UINT8, UNSIGNED_INT8, 1, true),   TYPE(UINT16, UNSIGNED_INT16, 2, true),
    TYPE(UINT32, UNSIGNED_INT32, 4, true), TYPE(INT8, SIGNED_INT8, 1, true),
    TYPE(INT16, SIGNED_INT16, 2, true),    TYPE(INT32, SIGNED_INT32, 4, true),
    TYPE(HALF, HALF_FLOAT, 2, false),      TYPE(FLOAT, FLOAT, 4, false),
};

const char *image_access_name(unsigned access) {
  static const char *const names[] = {"read_only", "write_only", "read_write"};
  return names[__builtin_ctz(access)];
}

#define PARAM_NAMES(access)                                                                   \
  {                                                                                           \
    access " image1d_t", access " image2d_t", access " image3d_t", access " image1d_array_t", \
        access " image2d_array_t", access " image1d_buffer_t"                                 \
  }

const char *image_param_name(unsigned access, anydev_image_type type) {
  static const char *const names[][IMAGE_SHAPE_COUNT] = {
      PARAM_NAMES("read_only"), PARAM_NAMES("write_only"), PARAM_NAMES("read_write")};
  return names[__builtin_ctz(access)][type];
}
