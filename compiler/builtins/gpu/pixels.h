// Single pixels on a GPU. A call costs far more than a load, so the commonest formats are in line.
#pragma once

#define LANES 1
#include "compiler/builtins/pixel_formats.h"

#define FOR_COMMON_FORMATS(F)               \
  F(IMAGE_ORDER_RGBA, IMAGE_TYPE_FLOAT, 16) \
  F(IMAGE_ORDER_R, IMAGE_TYPE_FLOAT, 4)     \
  F(IMAGE_ORDER_RGBA, IMAGE_TYPE_UNORM_INT8, 4)

// These two are not given the view, which would then need a copy in each thread's own memory.
static __attribute__((noinline)) uint4 read_any(const global uchar *place, uint pixel_bytes,
                                                uint order, uint type) {
  return decode(place ? load_bytes(place, pixel_bytes) : 0, order, type);
}

static __attribute__((noinline)) void write_any(global uchar *place, uint pixel_bytes, uint order,
                                                uint type, uint4 colour) {
  store_bytes(place, pixel_bytes, encode(colour, order, type));
}

uint4 __anydev_read_pixel(View view, int x, int y, int z) {
  bool inside = is_inside(view, x, y, z);
  const global uchar *place = place_of(view, x, y, z, view->pixel_bytes);
#define READ(ORDER, TYPE, BYTES)                     \
  if ((view->order == ORDER) & (view->type == TYPE)) \
    return decode(inside ? load_bytes(place, BYTES) : 0, ORDER, TYPE);
  FOR_COMMON_FORMATS(READ)
  return read_any(inside ? place : 0, view->pixel_bytes, view->order, view->type);
}

void __anydev_write_pixel(View view, int x, int y, int z, uint r, uint g, uint b, uint a) {
  if (!is_inside(view, x, y, z)) return;
  global uchar *place = place_of(view, x, y, z, view->pixel_bytes);
  uint4 colour = (uint4)(r, g, b, a);
#define WRITE(ORDER, TYPE, BYTES)                    \
  if ((view->order == ORDER) & (view->type == TYPE)) \
    return store_bytes(place, BYTES, encode(colour, ORDER, TYPE));
  FOR_COMMON_FORMATS(WRITE)
  write_any(place, view->pixel_bytes, view->order, view->type, colour);
}
