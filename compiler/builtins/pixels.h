// What the image functions ask of a target: single pixels, by their integer coordinates.
#pragma once

#include "compiler/builtins/types.h"
#include "formats/image_view.h"

typedef const struct image_view *View;

// A colour is the bits of (r, g, b, a), which are floats unless the image has integers. Outside the
// image, a read gives the border's colour and a write does nothing. Nothing else keeps a kernel
// within an image, so these must take any coordinates.
__attribute__((pure)) uint4 __anydev_read_pixel(View view, int x, int y, int z);
void __anydev_write_pixel(View view, int x, int y, int z, uint r, uint g, uint b, uint a);
