// The source of format-1-images.bundle. Neither is ever made again.

// Each image has RGBA UINT8 pixels, and along each of its axes the size of `volume`.
kernel void fetch(read_only image1d_t line, read_only image2d_t plane, read_only image3d_t volume,
                  read_only image1d_array_t lines, read_only image2d_array_t planes,
                  read_only image1d_buffer_t row, global uchar4 *out) {
  int i = get_global_id(0);
  int4 size = get_image_dim(volume);
  int4 at = (int4)(i % size.x, i / size.x % size.y, i / size.x / size.y % size.z, 0);
  out[6 * i] = convert_uchar4(read_imageui(line, at.x));
  out[6 * i + 1] = convert_uchar4(read_imageui(plane, at.xy));
  out[6 * i + 2] = convert_uchar4(read_imageui(volume, at));
  out[6 * i + 3] = convert_uchar4(read_imageui(lines, at.xy));
  out[6 * i + 4] = convert_uchar4(read_imageui(planes, at));
  out[6 * i + 5] = convert_uchar4(read_imageui(row, at.x));
}

kernel void name_format(read_only image2d_t image, global int *out) {
  out[0] = get_image_channel_order(image);
  out[1] = get_image_channel_data_type(image);
}

// Its small parameters lie between the large ones, to show any change in their padding.
kernel void sample(sampler_t sampler, read_only image2d_t from, float x, write_only image2d_t to) {
  write_imagef(to, (int2)(1, 0), read_imagef(from, sampler, (float2)(x, 0.5f)));
}
