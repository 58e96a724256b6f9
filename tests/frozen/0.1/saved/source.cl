kernel __attribute__((reqd_work_group_size(8, 1, 1)))
void reverse(global uint *out, global const uint *in, local uint *scratch, uint offset) {
  scratch[get_local_id(0)] = in[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  out[get_global_id(0)] = scratch[7 - get_local_id(0)] + offset;
}

kernel void triple(global uint *words) {
  words[get_global_id(0)] *= 3;
}
