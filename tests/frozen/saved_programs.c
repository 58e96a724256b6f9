// A program that a release saved from saved/source.cl must load, with all that it knew of its
// kernels.
//
//   saved_programs run FILE          loads it on the default device, and runs it
//   saved_programs launch FILE       the same, for a driver that runs no code
//   saved_programs run FILE bundle   either of those, for a bundle
//   saved_programs save SOURCE FILE  makes the file, when it is linked to a release's library
#include <anydev/anydev.h>
#include <string.h>

#include "checks.h"

enum { COUNT = 16, GROUP = 8, OFFSET = 100 };

static anydev_device *device;

static void check(anydev_program *program, bool runs_code) {
  anydev_queue *queue = anydev_default_queue(device);
  anydev_kernel *reverse;
  anydev_kernel *triple;
  anydev_kernel_info info = {.struct_size = sizeof info};
  MUST(anydev_kernel_get(program, "reverse", &reverse));
  MUST(anydev_kernel_get(program, "triple", &triple));
  MUST(anydev_kernel_get_info(reverse, &info));
  REQUIRE(info.param_count == 4 && info.required_group[0] == GROUP);

  uint32_t *in;
  uint32_t *out;
  MUST(anydev_alloc(device, ANYDEV_MEMORY_SHARED, COUNT * sizeof *in, (void **)&in));
  MUST(anydev_alloc(device, ANYDEV_MEMORY_SHARED, COUNT * sizeof *out, (void **)&out));
  for (uint32_t i = 0; i < COUNT; i++) {
    in[i] = i;
  }
  anydev_range range = {1, {COUNT}, {GROUP}};
  uint32_t offset = OFFSET;
  uint64_t too_wide = OFFSET;
  anydev_arg args[] = {ANYDEV_PTR(out), ANYDEV_PTR(in), ANYDEV_LOCAL(GROUP * sizeof *in),
                       ANYDEV_VALUE(too_wide)};
  REQUIRE(anydev_launch(queue, reverse, &range, args, 4) == ANYDEV_ERROR_INVALID_ARGUMENT);
  args[3] = ANYDEV_VALUE(offset);
  MUST(anydev_launch(queue, reverse, &range, args, 4));
  MUST(anydev_launch(queue, triple, &range, args, 1));
  MUST(anydev_queue_sync(queue));
  for (uint32_t i = 0; runs_code && i < COUNT; i++) {
    REQUIRE(out[i] == 3 * ((i ^ (GROUP - 1)) + OFFSET));
  }
  MUST(anydev_free(in));
  MUST(anydev_free(out));
}

int main(int argc, char **argv) {
  REQUIRE(argc >= 3);
  bool saves = strcmp(argv[1], "save") == 0;
  bool runs_code = strcmp(argv[1], "run") == 0;
  device = anydev_default_device();
  REQUIRE(device);
  anydev_format format = argc > 3 ? ANYDEV_FORMAT_BUNDLE : ANYDEV_FORMAT_NATIVE;
  anydev_program *program =
      create_from_file(device, saves ? ANYDEV_FORMAT_OPENCL_C : format, argv[2]);
  check(program, runs_code);
  const void *binary;
  size_t size;
  MUST(anydev_program_get_binary(program, &binary, &size));
  if (saves) {
    FILE *file = fopen(argv[3], "wb");
    REQUIRE(file && fwrite(binary, 1, size, file) == size && fclose(file) == 0);
  }
  anydev_program *saved_again;
  MUST(anydev_program_create(device, ANYDEV_FORMAT_NATIVE, binary, size, NULL, &saved_again));
  check(saved_again, runs_code);
  MUST(anydev_program_destroy(saved_again));
  MUST(anydev_program_destroy(program));
  return EXIT_SUCCESS;
}
