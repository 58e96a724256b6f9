// For each type of image, kernels that make any one call at a list of points. A launch may lie
// along x or y; on the CPU, the first runs in vectors and the second does not.
#include "probes.h"

#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define WITH_HALF(...) __VA_ARGS__
#else
#define WITH_HALF(...)
#endif

#define ITEM (get_global_id(0) + get_global_id(1))

#define READ(...)                                                               \
  {                                                                             \
    if (function == FUNCTION_F) out[ITEM] = as_uint4(read_imagef(__VA_ARGS__)); \
    if (function == FUNCTION_I) out[ITEM] = as_uint4(read_imagei(__VA_ARGS__)); \
    if (function == FUNCTION_UI) out[ITEM] = read_imageui(__VA_ARGS__);         \
    WITH_HALF(if (function == FUNCTION_H) out[ITEM] =                           \
                  as_uint4(convert_float4(read_imageh(__VA_ARGS__)));)          \
  }

#define SAMPLE(parts)                                                                    \
  if (coordinates == SAMPLED_FLOATS) READ(image, sampler, as_float4(points[ITEM]).parts) \
  if (coordinates == SAMPLED_INTS) READ(image, sampler, points[ITEM].parts)

#define READER(name, parts, sampling)                                                       \
  kernel void read_##name(read_only image##name##_t image, sampler_t sampler, int function, \
                          int coordinates, global const int4 *points, global uint4 *out) {  \
    if (coordinates == PLAIN_INTS) READ(image, points[ITEM].parts)                          \
    sampling                                                                                \
  }

#define WRITER(name, parts)                                                                   \
  kernel void write_##name(write_only image##name##_t image, int function,                    \
                           global const int4 *points, global const uint4 *colours) {          \
    uint4 colour = colours[ITEM];                                                             \
    if (function == FUNCTION_F) write_imagef(image, points[ITEM].parts, as_float4(colour));   \
    if (function == FUNCTION_I) write_imagei(image, points[ITEM].parts, as_int4(colour));     \
    if (function == FUNCTION_UI) write_imageui(image, points[ITEM].parts, colour);            \
    WITH_HALF(if (function == FUNCTION_H)                                                     \
                  write_imageh(image, points[ITEM].parts, convert_half4(as_float4(colour)));) \
  }

READER(1d, x, SAMPLE(x))
READER(2d, xy, SAMPLE(xy))
READER(3d, xyzw, SAMPLE(xyzw))
READER(1d_array, xy, SAMPLE(xy))
READER(2d_array, xyzw, SAMPLE(xyzw))
READER(1d_buffer, x, )

WRITER(1d, x)
WRITER(2d, xy)
WRITER(1d_array, xy)
WRITER(2d_array, xyzw)
WRITER(1d_buffer, x)
#ifdef cl_khr_3d_image_writes
#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable
WRITER(3d, xyzw)
#endif
