// Distance and bearing between places, in double precision.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

__constant double earth_radius = 6371.0088;

__kernel void great_circle(__global const double2 *places, double2 home, __global double2 *routes) {
  const double2 from = radians(home), to = radians(places[get_global_id(0)]);
  const double2 half_sines = sin((to - from) / 2.0);
  const double2 cosines = cos((double2)(from.x, to.x));
  const double h = dot(half_sines * half_sines, (double2)(1.0, cosines.x * cosines.y));
  const double north = cosines.x * sin(to.x) - sin(from.x) * cosines.y * cos(to.y - from.y);
  __global double2 *route = &routes[get_global_id(0)];
  (*route).x = 2 * earth_radius * asin(sqrt(h));
  (*route).y = degrees(atan2(sin(to.y - from.y) * cosines.y, north));
}
