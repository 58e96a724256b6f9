// The kernels that most cases use. kernels.c has the same as host functions.

kernel void iota(global uint *out, uint first) {
  out[get_global_id(0)] = first + get_global_id(0);
}

kernel void add(global uint *out, global const uint *in, uint amount) {
  out[get_global_id(0)] = in[get_global_id(0)] + amount;
}

kernel void churn(global uint *out, uint rounds) {
  uint value = out[get_global_id(0)];
  for (uint i = 0; i < rounds; i++) value = (value ^ value >> 13) * 2654435761u + 1;
  out[get_global_id(0)] = value;
}
