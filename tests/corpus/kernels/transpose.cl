// Through a padded tile, for a matrix whose sides are not multiples of it.
#include "common.h"

#define BLOCK 8

kernel void transpose(global float *out, global float const *in, int width, int height,
                      local float *tile) {
  const int2 id = (int2)(get_local_id(0), get_local_id(1));
  const int2 corner = BLOCK * (int2)(get_group_id(0), get_group_id(1));
  const int2 size = {width, height};
  int2 at = corner + id;
  if (all(at < size)) tile[AT(id.y, id.x, BLOCK + 1)] = in[AT(at.y, at.x, width)];
  SYNC_LOCAL();
  at = corner.yx + id;
  if (any(at >= size.yx)) return;
  out[AT(at.y, at.x, height)] = tile[AT(id.x, id.y, BLOCK + 1)];
}
