kernel void write_index(global uint *out) {
  out[get_global_id(0)] = (uint)get_global_id(0);
}
