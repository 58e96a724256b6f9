// A pixel of four 8-bit integers is one word, with red in its low byte.

uint word_of(uint4 pixel) {
  return pixel.x | pixel.y << 8 | pixel.z << 16 | pixel.w << 24;
}

constant sampler_t exact = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;

// Each is as wide as `line`, and those that have them as high as `plane` and as deep as `volume`.
kernel void fetch(read_only image1d_t line, read_only image2d_t plane, read_only image3d_t volume,
                  read_only image1d_array_t lines, read_only image2d_array_t planes,
                  global uint *out) {
  int i = get_global_id(0), width = get_image_width(line), height = get_image_height(plane);
  int4 at = (int4)(i % width, i / width % height, i / width / height, 0);
  out[5 * i] = word_of(read_imageui(line, exact, at.x));
  out[5 * i + 1] = word_of(read_imageui(plane, exact, at.xy));
  out[5 * i + 2] = word_of(read_imageui(volume, exact, at));
  out[5 * i + 3] = word_of(read_imageui(lines, exact, at.xy));
  out[5 * i + 4] = word_of(read_imageui(planes, exact, at));
}

kernel void fetch_buffer(read_only image1d_buffer_t row, global uint *out) {
  out[get_global_id(0)] = word_of(read_imageui(row, (int)get_global_id(0)));
}

kernel void redden(write_only image2d_t to, read_only image2d_t from, uint amount) {
  int i = get_global_id(0), width = get_image_width(from);
  int2 at = (int2)(i % width, i / width);
  write_imageui(to, at, read_imageui(from, exact, at) + (uint4)(amount, 0, 0, 0));
}

kernel void sample(read_only image2d_t picture, sampler_t sampler, float x, global float *out) {
  *out = read_imagef(picture, sampler, (float2)(x, 0.5f)).x;
}
