// Each kernel of barriers.cl must give on the CPU what it gives on an OpenCL driver.
#include "support/harness.h"

enum { MAX_ITEMS = 256 };

static const anydev_range ranges[] = {{1, {192}, {64}},
                                      {1, {3}, {1}},
                                      {2, {42, 6}, {21, 3}},
                                      {2, {15, 6}, {5, 3}},
                                      {3, {12, 6, 2}, {4, 3, 2}}};

static anydev_program *build(anydev_device *device, const char *source, const char *options) {
  anydev_program *program;
  ASSERT_OK(anydev_program_create(device, ANYDEV_FORMAT_OPENCL_C, source, 0, options, &program));
  return program;
}

static void run(anydev_device *device, anydev_program *program, const char *name,
                const anydev_range *range, uint32_t results[MAX_ITEMS]) {
  anydev_queue *queue = anydev_default_queue(device);
  size_t size = MAX_ITEMS * sizeof *results;
  void *out = allocate(device, ANYDEV_MEMORY_DEVICE, size);
  uint32_t three = 3;
  anydev_kernel *kernel;
  ASSERT_OK(anydev_kernel_get(program, name, &kernel));
  ASSERT_OK(anydev_fill(queue, out, "", 1, size));
  anydev_arg args[] = {ANYDEV_PTR(out), ANYDEV_LOCAL(size), ANYDEV_VALUE(three)};
  ASSERT_OK(anydev_launch(queue, kernel, range, args, COUNT_OF(args)));
  ASSERT_OK(anydev_copy(queue, results, out, size));
  ASSERT_OK(anydev_queue_sync(queue));
}

TEST(kernels_agree_with_the_reference) {
  use_config("[plugin opencl]\nenabled = yes\n");
  const char *source = read_file(BARRIERS_SOURCE, NULL);
  anydev_device *cpu = device_named("cpu:0");
  anydev_device *other = device_named("opencl:0");
  anydev_program *program = build(cpu, source, "-w");
  anydev_program *reference = build(other, source, "-w -DREFERENCE");
  anydev_kernel *kernels[64];
  size_t count;
  ASSERT_OK(anydev_program_get_kernels(program, kernels, COUNT_OF(kernels), &count));
  ck_assert(count > 0 && count <= COUNT_OF(kernels));
  for (size_t k = 0; k < count; k++) {
    anydev_kernel_info info = {.struct_size = sizeof info};
    ASSERT_OK(anydev_kernel_get_info(kernels[k], &info));
    for (size_t i = 0; i < COUNT_OF(ranges); i++) {
      uint32_t actual[MAX_ITEMS];
      uint32_t expected[MAX_ITEMS];
      run(cpu, program, info.name, &ranges[i], actual);
      run(other, reference, info.name, &ranges[i], expected);
      ck_assert_msg(memcmp(actual, expected, sizeof actual) == 0, "%s differs in range %zu",
                    info.name, i);
    }
  }
  ASSERT_OK(anydev_program_destroy(program));
  ASSERT_OK(anydev_program_destroy(reference));
}
