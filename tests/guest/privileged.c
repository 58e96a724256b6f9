// The program that test_setuid makes setuid or setgid. It prints what the library gave it.
#include <anydev/anydev.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>

static int fail(void) {
  printf("error: %s\n", anydev_last_error());
  return 1;
}

// Its config has a plugin with a driver.
static int use_driver(const char *config) {
  anydev_init_options options = {
      .struct_size = sizeof options, .backend = "acme", .config = config};
  if (getenv("CLEARS")) clearenv();
  setenv("OWN", "1", 1);
  if (anydev_init(&options) || !anydev_default_queue(anydev_default_device())) return fail();
  return puts("opened") < 0;
}

int main(void) {
  if (getenv("DRIVER_CONFIG")) return use_driver(getenv("DRIVER_CONFIG"));
  static anydev_cache_info cache = {.struct_size = sizeof cache};
  printf("privileged: %lu\n", getauxval(AT_SECURE));
  if (anydev_cache_get_info(&cache)) return fail();
  printf("cache: \"%s\"\n", cache.folder);

  // It leaves the machine's drivers alone, and every other setting to the environment.
  anydev_init_options options = {.struct_size = sizeof options, .backend = "cpu"};
  options.config = getenv("PROGRAMS_OWN_CONFIG");
  anydev_device *device;
  anydev_program *program;
  anydev_kernel *kernel;
  void *answer;
  const char *source = "kernel void k(global float *x) { *x = exp(*x) + 41; }";
  if (anydev_init(&options) || anydev_device_find("cpu", &device) ||
      anydev_program_create(device, ANYDEV_FORMAT_OPENCL_C, source, 0, NULL, &program) ||
      anydev_kernel_get(program, "k", &kernel) ||
      anydev_alloc(device, ANYDEV_MEMORY_SHARED, sizeof(float), &answer)) {
    return fail();
  }
  *(float *)answer = 0;
  anydev_range range = anydev_range_1d(1);
  anydev_arg arg = ANYDEV_PTR(answer);
  if (anydev_launch(anydev_default_queue(device), kernel, &range, &arg, 1) ||
      anydev_device_sync(device)) {
    return fail();
  }
  printf("answer: %g\n", (double)*(float *)answer);
  return 0;
}
