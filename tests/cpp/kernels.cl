typedef struct {
  char tag;
  int number;
} record;

kernel void idle(void) {}

kernel void scale(global float *x, float a) { x[get_global_id(0)] *= a; }

kernel void sum(global int *out, record r, int2 pair, global int *absent) {
  *out = r.tag + r.number + pair.x + 1000 * (absent == 0);
}

kernel void mirror(global int *x, int width, local int *tile) {
  x += get_global_id(1) * width + get_global_id(0);
  tile[get_local_id(0)] = *x;
  barrier(CLK_LOCAL_MEM_FENCE);
  *x = tile[get_local_size(0) - 1 - get_local_id(0)];
}

kernel void look(read_only image2d_t image, sampler_t sampler, global float *out) {
  *out = read_imagef(image, sampler, (float2)(1, 1)).x;
}
