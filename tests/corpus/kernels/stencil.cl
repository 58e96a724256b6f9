// A five-point stencil over a tile with a halo. The edges repeat.
#define SIDE 8

__kernel void stencil(__global const float *in, __global float *out, float centre, float side) {
  __local float tile[SIDE + 2][SIDE + 2];
  const int width = get_global_size(0), height = get_global_size(1);
  const int lx = get_local_id(0), ly = get_local_id(1);
  for (int y = ly; y < SIDE + 2; y += SIDE) {
    for (int x = lx; x < SIDE + 2; x += SIDE) {
      const int column = clamp((int)get_group_id(0) * SIDE + x - 1, 0, width - 1);
      const int row = clamp((int)get_group_id(1) * SIDE + y - 1, 0, height - 1);
      tile[y][x] = in[mad24(row, width, column)];
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  const float around =
      tile[ly][lx + 1] + tile[ly + 2][lx + 1] + tile[ly + 1][lx] + tile[ly + 1][lx + 2];
  out[get_global_id(1) * width + get_global_id(0)] = centre * tile[ly + 1][lx + 1] + side * around;
}
