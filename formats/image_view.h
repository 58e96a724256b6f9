// How code from our compiler is given an image or a sampler. Users save such code, so nothing here
// may move or change its meaning. This file is both C and OpenCL C.
//
// A parameter has the kind ANYDEV_ARG_IMAGE or ANYDEV_ARG_SAMPLER. Its type name never has a
// typedef: it is "sampler_t", or an access qualifier and a type, such as "read_only image2d_t".
// The plugin is given an ordinary value for it: an image_view, or a sampler's 32 bits.
#pragma once

// Pixel (x, y, z) is at `address + z * slice_pitch + y * row_pitch + x * pixel_bytes`. The address
// and both pitches are multiples of `pixel_bytes`. The layer of an array is z, even in one
// dimension. Each size is from 1 to IMAGE_VIEW_MAX_SIZE, and is 1 if the image lacks that axis.
struct image_view {
  __UINT64_TYPE__ address; // of global memory
  __UINT64_TYPE__ row_pitch, slice_pitch;
  __UINT32_TYPE__ width, height, depth;
  __UINT32_TYPE__ pixel_bytes; // 1, 2, 4, 8 or 16
  __UINT32_TYPE__ order;       // an image_order
  __UINT32_TYPE__ type;        // an image_type
};

enum { IMAGE_VIEW_MAX_SIZE = 1 << 30 };

// The rest are OpenCL C's own numbers, whose names there start with CLK_.

enum image_order {
  IMAGE_ORDER_R = 0x10B0,
  IMAGE_ORDER_A = 0x10B1,
  IMAGE_ORDER_RG = 0x10B2,
  IMAGE_ORDER_RGBA = 0x10B5,
  IMAGE_ORDER_BGRA = 0x10B6,
  IMAGE_ORDER_ARGB = 0x10B7,
  IMAGE_ORDER_INTENSITY = 0x10B8,
  IMAGE_ORDER_LUMINANCE = 0x10B9,
};

// Of each channel. Any type may go with any order.
enum image_type {
  IMAGE_TYPE_SNORM_INT8 = 0x10D0,
  IMAGE_TYPE_SNORM_INT16 = 0x10D1,
  IMAGE_TYPE_UNORM_INT8 = 0x10D2,
  IMAGE_TYPE_UNORM_INT16 = 0x10D3,
  IMAGE_TYPE_SIGNED_INT8 = 0x10D7,
  IMAGE_TYPE_SIGNED_INT16 = 0x10D8,
  IMAGE_TYPE_SIGNED_INT32 = 0x10D9,
  IMAGE_TYPE_UNSIGNED_INT8 = 0x10DA,
  IMAGE_TYPE_UNSIGNED_INT16 = 0x10DB,
  IMAGE_TYPE_UNSIGNED_INT32 = 0x10DC,
  IMAGE_TYPE_HALF_FLOAT = 0x10DD,
  IMAGE_TYPE_FLOAT = 0x10DE,
};

// A sampler has one address mode, one filter, and perhaps SAMPLER_NORMALIZED_COORDS.
enum sampler_bits {
  SAMPLER_NORMALIZED_COORDS = 0x01,
  SAMPLER_ADDRESS_NONE = 0x00,
  SAMPLER_ADDRESS_CLAMP_TO_EDGE = 0x02,
  SAMPLER_ADDRESS_CLAMP = 0x04,
  SAMPLER_ADDRESS_REPEAT = 0x06,
  SAMPLER_ADDRESS_MIRRORED_REPEAT = 0x08,
  SAMPLER_ADDRESS_MASK = 0x0E,
  SAMPLER_FILTER_NEAREST = 0x10,
  SAMPLER_FILTER_LINEAR = 0x20,
};
