// All-pairs gravity, a tile of bodies at a time. A body's w is its mass.
float3 pull(float4 on, float4 from, float softening) {
  const float3 r = from.xyz - on.xyz;
  const float inverse = rsqrt(dot(r, r) + softening);
  return r * (from.w * pown(inverse, 3));
}

__kernel void nbody(__global const float4 *bodies, __global float *accelerations,
                    __local float4 *tile, float softening) {
  const size_t id = get_local_id(0), size = get_local_size(0);
  const float4 me = bodies[get_global_id(0)];
  float4 sum = (float4)0.0f;
  for (size_t group = 0; group < get_num_groups(0); group++) {
    tile[id] = bodies[group * size + id];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (size_t j = 0; j < size; j++) sum.xyz += pull(me, tile[j], softening);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  vstore3(sum.xyz, get_global_id(0), accelerations);
}
