// Assigns each point to its nearest centre, and counts the members.
#ifndef FLT_MAX
#define FLT_MAX 3.40282347e+38
#endif

__kernel void kmeans(__global const float *points, __constant float4 *centres, int centre_count,
                     __global int *membership, __global int *sizes) {
  unsigned int point = get_global_id(0);
  const float4 position = vload4(point, points);
  float nearest = FLT_MAX;
  int class = -1;
  for (int i = 0; i < centre_count; i++) {
    const float d = distance(position, centres[i]);
    if (isless(d, nearest)) nearest = d, class = i;
  }
  membership[point] = class;
  atomic_add(&sizes[class], 1);
}
