// Serves requests with kernels that may crash or never end, and outlives them all.
//
// Each line of input is an expression of `x`, in OpenCL C. The answer is its sum for x = 0 to 99.
#include <anydev/anydev.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COUNT = 100, MAX_LINE = 1024 };

static anydev_status compute(anydev_device *device, const char *expression, void *values) {
  char source[MAX_LINE + 128];
  snprintf(source, sizeof source,
           "kernel void serve(global int *out) { long x = get_global_id(0); out[x] = (%s); }",
           expression);
  anydev_queue *queue = anydev_default_queue(device);
  anydev_program *program;
  anydev_kernel *kernel;
  anydev_range range = anydev_range_1d(COUNT);
  anydev_arg out = ANYDEV_PTR(values);
  anydev_status status =
      anydev_program_create(device, ANYDEV_FORMAT_OPENCL_C, source, 0, NULL, &program);
  if (status == ANYDEV_OK) status = anydev_kernel_get(program, "serve", &kernel);
  if (status == ANYDEV_OK) status = anydev_launch(queue, kernel, &range, &out, 1);
  if (status == ANYDEV_OK) status = anydev_queue_sync(queue);
  anydev_program_destroy(program);
  return status;
}

static void check(anydev_status status) {
  if (status == ANYDEV_OK) return;
  fprintf(stderr, "%s\n", anydev_last_error());
  exit(1);
}

int main(void) {
  anydev_init_options options = {sizeof options, .isolate = "*", .hang_timeout_ms = 3000};
  check(anydev_init(&options));
  anydev_device *device = anydev_default_device();
  void *values; // shared memory outlasts a reset
  check(anydev_alloc(device, ANYDEV_MEMORY_SHARED, COUNT * sizeof(int), &values));

  for (char line[MAX_LINE]; fgets(line, sizeof line, stdin); fflush(stdout)) {
    anydev_status status = compute(device, line, values);
    if (status == ANYDEV_OK) {
      long long sum = 0;
      for (int i = 0; i < COUNT; i++) {
        sum += ((int *)values)[i];
      }
      printf("%lld\n", sum);
      continue;
    }
    const char *error = anydev_last_error();
    printf("error: %.*s\n", (int)strcspn(error, "\n"), error);
    if (status == ANYDEV_ERROR_DEVICE_LOST) check(anydev_device_reset(device));
  }
  return anydev_free(values) != ANYDEV_OK;
}
