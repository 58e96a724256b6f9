// Ways to use images that matter to anydev's compiler. Each kernel runs over a whole 2-D image of
// RGBA floats, and counts the pixels for which something is wrong.
#if !__IMAGE_SUPPORT__ || !__opencl_c_images || !__opencl_c_read_write_images || \
    !__opencl_c_3d_image_writes || !cl_khr_3d_image_writes
#error a feature has no macro
#endif

#define HERE (int2)(get_global_id(0), get_global_id(1))
#define MIRROR (CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_MIRRORED_REPEAT | CLK_FILTER_LINEAR)
#define EXPECT_SAME(a, b)                 \
  if (any((a) != (b))) atomic_inc(faults)

// `given` is MIRROR, and the two images have different pixels.
#define USE(name)                                                                          \
  kernel void name(read_only image2d_t image, read_write image2d_t other, sampler_t given, \
                   global int *faults)

constant sampler_t of_program = MIRROR;

USE(a_constant_sampler_is_like_a_parameter) {
  const sampler_t of_kernel = MIRROR;
  float2 at = convert_float2(HERE) * 0.37f - 2;
  float4 expected = read_imagef(image, given, at);
  EXPECT_SAME(read_imagef(image, of_program, at), expected);
  EXPECT_SAME(read_imagef(image, of_kernel, at), expected);
  EXPECT_SAME(read_imagef(image, MIRROR, at), expected);
}

typedef read_only image2d_t source;

__attribute__((noinline)) float4 fetch(source image, sampler_t sampler, float2 at) {
  return read_imagef(image, sampler, at) + get_image_width(image);
}

USE(a_function_takes_images_and_samplers) {
  float2 at = convert_float2(HERE) * 0.37f - 2;
  float4 expected = read_imagef(image, given, at) + get_global_size(0);
  EXPECT_SAME(fetch(image, given, at), expected);
  EXPECT_SAME(fetch(image, of_program, at), expected);
}

USE(only_those_in_a_branch_write) {
  float4 before = read_imagef(other, HERE);
  bool writes = get_global_id(0) * 7 % 5 < 2;
  if (writes) write_imagef(other, HERE, before + 1);
  atomic_work_item_fence(CLK_IMAGE_MEM_FENCE, memory_order_acq_rel, memory_scope_work_item);
  EXPECT_SAME(read_imagef(other, HERE), before + (writes ? 1 : 0));
}

USE(a_colour_lasts_past_a_barrier_and_a_loop) {
  float4 own = read_imagef(image, HERE), last = 0;
  write_imagef(other, HERE, own);
  work_group_barrier(CLK_IMAGE_MEM_FENCE);
  int2 start = HERE - (int2)(get_local_id(0), 0);
  for (int i = 0; i <= get_local_id(0); i++) last = read_imagef(other, start + (int2)(i, 0));
  EXPECT_SAME(last, own);
}

USE(a_channel_is_chosen_at_run_time) {
  float4 colour = read_imagef(image, HERE);
  int channel = get_global_id(0) % 4;
  float2 pair = channel < 2 ? colour.lo : colour.hi;
  if (colour[channel] != (channel % 2 ? pair.y : pair.x)) atomic_inc(faults);
}

kernel void ask(read_only image1d_t line, write_only image1d_buffer_t buffer,
                read_write image1d_array_t lines, write_only image2d_t plane,
                read_only image2d_array_t planes, read_write image3d_t volume, global int *out) {
#define COMMON(image)                                               \
  get_image_width(image), get_image_channel_order(image) == CLK_RG, \
      get_image_channel_data_type(image) == CLK_UNORM_INT16
  int answers[] = {COMMON(line),
                   COMMON(buffer),
                   COMMON(lines), get_image_array_size(lines),
                   COMMON(plane), get_image_height(plane),
                   get_image_dim(plane).x, get_image_dim(plane).y,
                   COMMON(planes), get_image_height(planes), get_image_array_size(planes),
                   get_image_dim(planes).x, get_image_dim(planes).y,
                   COMMON(volume), get_image_height(volume), get_image_depth(volume),
                   get_image_dim(volume).x, get_image_dim(volume).y, get_image_dim(volume).z,
                   get_image_dim(volume).w};
  for (int i = 0; i < sizeof answers / sizeof *answers; i++) out[i] = answers[i];
}
