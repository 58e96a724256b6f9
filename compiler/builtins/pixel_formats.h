// Between pixels as they lie in memory and colours, for LANES pixels at once, which is 1 or 8.
//
// Every step works on four planes, each with a word for every pixel. The planes are first the
// pixel's bytes, padded with zeros, then its channels, and at last r, g, b and a. The border's
// colour is what a pixel of zeros becomes.
#pragma once

#include "compiler/builtins/pixels.h"

#define PLANES_OF(Type) Type __attribute__((ext_vector_type(4 * LANES)))
typedef PLANES_OF(uint) Planes;
typedef PLANES_OF(int) SignedPlanes;
typedef PLANES_OF(float) FloatPlanes;
typedef PLANES_OF(half) HalfPlanes;
typedef PLANES_OF(ushort) ShortPlanes;
typedef __typeof__(((Planes)0).lo.lo) Plane;

#define FIRST lo.lo
#define SECOND lo.hi
#define THIRD hi.lo
#define FOURTH hi.hi

#define CONVERT(Type, value) __builtin_convertvector(value, Type)

// ---- Reading

HELPER Planes unpack_8(Planes bytes) {
  Plane word = bytes.FIRST;
  return (Planes)(word & 0xff, word >> 8 & 0xff, word >> 16 & 0xff, word >> 24);
}

HELPER Planes unpack_16(Planes bytes) {
  return (Planes)(bytes.FIRST & 0xffff, bytes.FIRST >> 16, bytes.SECOND & 0xffff,
                  bytes.SECOND >> 16);
}

HELPER Planes extend_sign(Planes channels, int bits) {
  return AS(Planes, AS(SignedPlanes, channels << (32 - bits)) >> (32 - bits));
}

// The product is within the 1.5 ulp that OpenCL allows, and is exactly 1 for each `highest`.
HELPER FloatPlanes divide(Planes channels, float highest) {
  return CONVERT(FloatPlanes, AS(SignedPlanes, channels)) * (1 / highest);
}

HELPER Planes from_snorm(Planes channels, int bits) {
  FloatPlanes values = divide(extend_sign(channels, bits), (1 << (bits - 1)) - 1);
  return AS(Planes, values < -1.0f ? -1.0f : values);
}

HELPER Planes from_half(Planes channels) {
  return AS(Planes, CONVERT(FloatPlanes, AS(HalfPlanes, CONVERT(ShortPlanes, channels))));
}

HELPER Planes decode_channels(Planes bytes, uint type) {
  switch (type) {
    case IMAGE_TYPE_UNORM_INT8:
      return AS(Planes, divide(unpack_8(bytes), UCHAR_MAX));
    case IMAGE_TYPE_UNORM_INT16:
      return AS(Planes, divide(unpack_16(bytes), USHRT_MAX));
    case IMAGE_TYPE_SNORM_INT8:
      return from_snorm(unpack_8(bytes), 8);
    case IMAGE_TYPE_SNORM_INT16:
      return from_snorm(unpack_16(bytes), 16);
    case IMAGE_TYPE_UNSIGNED_INT8:
      return unpack_8(bytes);
    case IMAGE_TYPE_UNSIGNED_INT16:
      return unpack_16(bytes);
    case IMAGE_TYPE_SIGNED_INT8:
      return extend_sign(unpack_8(bytes), 8);
    case IMAGE_TYPE_SIGNED_INT16:
      return extend_sign(unpack_16(bytes), 16);
    case IMAGE_TYPE_HALF_FLOAT:
      return from_half(unpack_16(bytes));
    default:
      return bytes;
  }
}

HELPER Planes decode(Planes bytes, uint order, uint type) {
  Planes channels = decode_channels(bytes, type);
  if (order == IMAGE_ORDER_RGBA) return channels;
  bool has_integers = type >= IMAGE_TYPE_SIGNED_INT8 && type <= IMAGE_TYPE_UNSIGNED_INT32;
  Plane first = channels.FIRST, zero = 0, one = has_integers ? 1 : AS(uint, 1.0f);
  switch (order) {
    case IMAGE_ORDER_A:
      return (Planes)(zero, zero, zero, first);
    case IMAGE_ORDER_BGRA:
      return (Planes)(channels.THIRD, channels.SECOND, first, channels.FOURTH);
    case IMAGE_ORDER_ARGB:
      return (Planes)(channels.SECOND, channels.hi, first);
    case IMAGE_ORDER_INTENSITY:
      return (Planes)(first, first, first, first);
    case IMAGE_ORDER_LUMINANCE:
      return (Planes)(first, first, first, one);
    default:
      return (Planes)(channels.lo, zero, one); // the second plane of R has zeros
  }
}

// ---- Writing. The bytes beyond a pixel's own may be anything.

HELPER Planes pack_8(Planes channels) {
  channels &= 0xff;
  Plane word = channels.FIRST | channels.SECOND << 8 | channels.THIRD << 16 | channels.FOURTH << 24;
  return (Planes)(word, channels.SECOND, channels.hi);
}

HELPER Planes pack_16(Planes channels) {
  channels &= 0xffff;
  return (Planes)(channels.FIRST | channels.SECOND << 16, channels.THIRD | channels.FOURTH << 16,
                  channels.hi);
}

HELPER Planes saturate_unsigned(Planes channels, uint highest) {
  return __builtin_elementwise_min(channels, (Planes)highest);
}

HELPER Planes saturate_signed(Planes channels, int highest) {
  SignedPlanes values =
      __builtin_elementwise_min(AS(SignedPlanes, channels), (SignedPlanes)highest);
  return AS(Planes, __builtin_elementwise_max(values, (SignedPlanes)(-highest - 1)));
}

// A NaN becomes 0. The sum rounds to even, and leaves the integer in its last bits.
HELPER Planes to_norm(Planes channels, float lowest, float highest) {
  FloatPlanes values = AS(FloatPlanes, channels) * highest;
  values = values == values ? values : 0.0f;
  values = values > lowest ? values : lowest;
  values = values < highest ? values : highest;
  return AS(Planes, values + 0x1.8p23f);
}

HELPER Planes to_half(Planes channels) {
  return CONVERT(Planes, AS(ShortPlanes, CONVERT(HalfPlanes, AS(FloatPlanes, channels))));
}

HELPER Planes arrange_channels(Planes colour, uint order) {
  switch (order) {
    case IMAGE_ORDER_A:
    case IMAGE_ORDER_ARGB:
      return (Planes)(colour.FOURTH, colour.lo, colour.THIRD);
    case IMAGE_ORDER_BGRA:
      return (Planes)(colour.THIRD, colour.SECOND, colour.FIRST, colour.FOURTH);
    default:
      return colour;
  }
}

HELPER Planes encode(Planes colour, uint order, uint type) {
  Planes channels = arrange_channels(colour, order);
  switch (type) {
    case IMAGE_TYPE_UNORM_INT8:
      return pack_8(to_norm(channels, 0, UCHAR_MAX));
    case IMAGE_TYPE_UNORM_INT16:
      return pack_16(to_norm(channels, 0, USHRT_MAX));
    case IMAGE_TYPE_SNORM_INT8:
      return pack_8(to_norm(channels, CHAR_MIN, CHAR_MAX));
    case IMAGE_TYPE_SNORM_INT16:
      return pack_16(to_norm(channels, SHRT_MIN, SHRT_MAX));
    case IMAGE_TYPE_UNSIGNED_INT8:
      return pack_8(saturate_unsigned(channels, UCHAR_MAX));
    case IMAGE_TYPE_UNSIGNED_INT16:
      return pack_16(saturate_unsigned(channels, USHRT_MAX));
    case IMAGE_TYPE_SIGNED_INT8:
      return pack_8(saturate_signed(channels, CHAR_MAX));
    case IMAGE_TYPE_SIGNED_INT16:
      return pack_16(saturate_signed(channels, SHRT_MAX));
    case IMAGE_TYPE_HALF_FLOAT:
      return pack_16(to_half(channels));
    default:
      return channels;
  }
}

// ---- One pixel in memory

// In this form, the test folds away for a coordinate that was clamped to the edge.
HELPER bool is_inside(View view, uint x, uint y, uint z) {
  return (x <= view->width - 1) & (y <= view->height - 1) & (z <= view->depth - 1);
}

HELPER global uchar *place_of(View view, uint x, uint y, uint z, uint pixel_bytes) {
  ulong offset = z * view->slice_pitch + y * view->row_pitch + (ulong)x * pixel_bytes;
  return (global uchar *)view->address + offset;
}

HELPER uint4 load_bytes(const global uchar *place, uint pixel_bytes) {
  if (pixel_bytes == 16) return *(const global uint4 *)place;
  if (pixel_bytes == 8) return (uint4)(*(const global uint2 *)place, 0, 0);
  if (pixel_bytes == 4) return (uint4)(*(const global uint *)place, 0, 0, 0);
  return (uint4)(pixel_bytes == 2 ? *(const global ushort *)place : *place, 0, 0, 0);
}

HELPER void store_bytes(global uchar *place, uint pixel_bytes, uint4 bytes) {
  switch (pixel_bytes) {
    case 16:
      *(global uint4 *)place = bytes;
      break;
    case 8:
      *(global uint2 *)place = bytes.lo;
      break;
    case 4:
      *(global uint *)place = bytes.x;
      break;
    case 2:
      *(global ushort *)place = bytes.x;
      break;
    default:
      *place = bytes.x;
  }
}
