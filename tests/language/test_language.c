// Runs the file LANGUAGE_CHECKS on the device LANGUAGE_DEVICE of the config LANGUAGE_CONFIG.
// A real OpenCL driver runs it too, which shows that the checks themselves are right.
#include "support/harness.h"

static const char *const kernels[] = {
    "preprocessor",    "literals_and_components",  "operators", "conversions", "integer_functions",
    "maths_functions", "local_memory_and_barriers"};

TEST(the_language_means_what_the_specification_says) {
  const char *config = getenv("LANGUAGE_CONFIG");
  if (!config) abort();
  setenv("ANYDEV_CONFIG", config, 1);
  anydev_device *device = device_named(getenv("LANGUAGE_DEVICE"));
  anydev_queue *queue = anydev_default_queue(device);
  anydev_program *program;
  ASSERT_OK(anydev_program_create(device, ANYDEV_FORMAT_OPENCL_C,
                                  read_file(getenv("LANGUAGE_CHECKS"), NULL), 0, NULL, &program));
  const char *failures = "";
  for (size_t i = 0; i < COUNT_OF(kernels); i++) {
    uint32_t failed_line;
    int one = 1;
    void *words = allocate(device, ANYDEV_MEMORY_DEVICE, 64);
    anydev_kernel *kernel;
    ASSERT_OK(anydev_kernel_get(program, kernels[i], &kernel));
    ASSERT_OK(anydev_fill(queue, words, "", 1, 64));
    ASSERT_OK(anydev_launch(queue, kernel, &(anydev_range){1, {8}, {8}},
                            (anydev_arg[]){ANYDEV_PTR(words), ANYDEV_VALUE(one)}, 2));
    ASSERT_OK(anydev_copy(queue, &failed_line, words, sizeof failed_line));
    if (failed_line) failures = format("%s checks.cl:%u", failures, failed_line);
  }
  ASSERT_OK(anydev_program_destroy(program));
  ck_assert_str_eq(failures, "");
}
