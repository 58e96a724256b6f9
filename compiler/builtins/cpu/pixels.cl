// Single pixels. A program has one copy of these, however many calls it makes.
#define LANES 1
#include "compiler/builtins/pixel_formats.h"

__attribute__((noinline)) uint4 __anydev_read_pixel(View view, int x, int y, int z) {
  uint4 bytes = 0;
  uint size = view->pixel_bytes;
  if (is_inside(view, x, y, z)) bytes = load_bytes(place_of(view, x, y, z, size), size);
  return decode(bytes, view->order, view->type);
}

__attribute__((noinline)) void __anydev_write_pixel(View view, int x, int y, int z, uint r, uint g,
                                                    uint b, uint a) {
  if (!is_inside(view, x, y, z)) return;
  uint4 bytes = encode((uint4)(r, g, b, a), view->order, view->type);
  store_bytes(place_of(view, x, y, z, view->pixel_bytes), view->pixel_bytes, bytes);
}
