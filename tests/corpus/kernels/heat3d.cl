// One step of diffusion on a periodic grid, whose sides may be prime.
__constant int4 neighbours[] = {(int4)(1, 0, 0, 0),  (int4)(-1, 0, 0, 0), (int4)(0, 1, 0, 0),
                                (int4)(0, -1, 0, 0), (int4)(0, 0, 1, 0),  (int4)(0, 0, -1, 0)};

int cell_index(int3 at) {
  const int3 size = (int3)(get_global_size(0), get_global_size(1), get_global_size(2));
  at = (at + size) % size;
  return at.x + size.x * (at.y + size.y * at.z);
}

__kernel void heat3d(__global const float *in, __global float *out) {
  const int3 at = (int3)((int)get_global_id(0), (int)get_global_id(1), (int)get_global_id(2));
  float sum = 0.0;
  for (uint i = 0; i < sizeof neighbours / sizeof neighbours[0]; i++) {
    sum += in[cell_index(at + neighbours[i].xyz)];
  }
  out[cell_index(at)] = mix(in[cell_index(at)], sum / (2 * get_work_dim()), 0.25f);
}
