// Kernels that read one image and write another of the same size.
#define HERE (int2)(get_global_id(0), get_global_id(1))

// One read and one write for each pixel.
kernel void dim(read_only image2d_t in, write_only image2d_t out) {
  write_imagef(out, HERE, 0.75f * read_imagef(in, HERE));
}

// A Gaussian blur of 5 by 5 pixels, with integer coordinates.
kernel void blur(read_only image2d_t in, write_only image2d_t out) {
  const sampler_t edges = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
  const float weights[] = {0.0625f, 0.25f, 0.375f, 0.25f, 0.0625f};
  float4 sum = 0;
  for (int y = 0; y < 5; y++) {
    for (int x = 0; x < 5; x++) {
      sum += weights[x] * weights[y] * read_imagef(in, edges, HERE + (int2)(x - 2, y - 2));
    }
  }
  write_imagef(out, HERE, sum);
}

// Turns the picture about its centre, with the linear filter.
kernel void turn(read_only image2d_t in, write_only image2d_t out) {
  const sampler_t smooth =
      CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_MIRRORED_REPEAT | CLK_FILTER_LINEAR;
  float2 p = (convert_float2(HERE) + 0.5f) / convert_float2(get_image_dim(out)) - 0.5f;
  float2 from = 0.96f * p + 0.28f * (float2)(-p.y, p.x) + 0.5f;
  write_imagef(out, HERE, read_imagef(in, smooth, from));
}
