#include <anydev/image.h>
#include <stdio.h>

static const char source[] =
    "kernel void enlarge(write_only image2d_t to, read_only image2d_t from, sampler_t how) {\n"
    "  int2 at = (int2)(get_global_id(0), get_global_id(1));\n"
    "  float2 centre = (convert_float2(at) + 0.5f) / convert_float2(get_image_dim(to));\n"
    "  write_imagef(to, at, read_imagef(from, how, centre));\n"
    "}\n";

static anydev_status create(anydev_device *device, size_t side, anydev_image **image) {
  anydev_image_desc desc = {.struct_size = sizeof desc,
                            .type = ANYDEV_IMAGE_2D,
                            .channel_order = ANYDEV_CHANNELS_RGBA,
                            .channel_type = ANYDEV_CHANNEL_UNORM8,
                            .width = side,
                            .height = side};
  return anydev_image_create(device, &desc, image);
}

int main(void) {
  anydev_device *device = anydev_default_device();
  anydev_queue *queue = anydev_default_queue(device);
  anydev_range range = anydev_range_2d(4, 4);
  unsigned smooth =
      ANYDEV_SAMPLER_LINEAR | ANYDEV_SAMPLER_NORMALIZED | ANYDEV_SAMPLER_CLAMP_TO_EDGE;
  uint8_t in[2][2][4] = {{{0}, {200}}, {{0}, {200}}}; // black on the left, red on the right
  uint8_t out[4][4][4];
  anydev_image *small;
  anydev_image *large;
  anydev_program *program;
  anydev_kernel *enlarge;
  if (create(device, 2, &small) || create(device, 4, &large) ||
      anydev_program_create(device, ANYDEV_FORMAT_OPENCL_C, source, 0, NULL, &program) ||
      anydev_kernel_get(program, "enlarge", &enlarge) ||
      anydev_image_write(queue, small, NULL, in, 0, 0) ||
      anydev_launch(
          queue, enlarge, &range,
          (anydev_arg[]){ANYDEV_IMAGE(large), ANYDEV_IMAGE(small), ANYDEV_SAMPLER(smooth)}, 3) ||
      anydev_image_read(queue, large, NULL, out, 0, 0)) {
    fprintf(stderr, "%s\n", anydev_last_error());
    return 1;
  }
  printf("%d %d %d %d\n", out[0][0][0], out[0][1][0], out[0][2][0], out[0][3][0]); // 0 50 150 200
  return anydev_image_destroy(small) || anydev_image_destroy(large) ||
         anydev_program_destroy(program);
}
