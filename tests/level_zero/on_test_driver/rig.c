#include "level_zero/on_test_driver/rig.h"

#include <dlfcn.h>

struct driver_control *driver;
anydev_device *device;
anydev_queue *queue;

void configure(int api_minor, const char *keys) {
  setenv("ZE_TEST_API", format("%d", api_minor), 1);
  setenv("ZE_TEST_DEVICES", "2", 0);
  use_config(format("[plugin level_zero]\nenabled = yes\n%s", keys));
  driver = dlsym(dlopen(TEST_DRIVER, RTLD_NOW), "driver_control");
  if (!driver) abort();
}

void start(int api_minor, const char *keys) {
  configure(api_minor, keys);
  device = device_named("level_zero:0");
  queue = anydev_default_queue(device);
}

bool has_new_loader(void) {
  return dlsym(dlopen("libze_loader.so.1", RTLD_NOW), "zeInitDrivers") != NULL;
}

anydev_program *load(anydev_device *target, anydev_format kind, const void *data, size_t size) {
  anydev_program *program;
  ASSERT_OK(anydev_program_create(target, kind, data, size, NULL, &program));
  return program;
}

anydev_status launch_iota(anydev_queue *target, anydev_program *program, anydev_range range,
                          void *out) {
  anydev_kernel *kernel;
  uint32_t first = 5;
  ASSERT_OK(anydev_kernel_get(program, "iota", &kernel));
  return anydev_launch(target, kernel, &range, (anydev_arg[]){ANYDEV_PTR(out), ANYDEV_VALUE(first)},
                       2);
}

uint32_t word_at(anydev_queue *target, const void *word) {
  uint32_t value;
  ASSERT_OK(anydev_copy(target, &value, word, sizeof value));
  return value;
}

anydev_kernel *build_kernel(const char *source, const char *options, const char *name) {
  anydev_program *program;
  anydev_kernel *kernel;
  ASSERT_OK(anydev_program_create(device, ANYDEV_FORMAT_OPENCL_C, source, 0, options, &program));
  ASSERT_OK(anydev_kernel_get(program, name, &kernel));
  return kernel;
}

uint32_t result_of(anydev_kernel *kernel, anydev_range range) {
  void *out = allocate(device, ANYDEV_MEMORY_DEVICE, 4);
  ASSERT_OK(anydev_launch(queue, kernel, &range, (anydev_arg[]){ANYDEV_PTR(out)}, 1));
  return word_at(queue, out);
}

anydev_native_device native_device(void) {
  anydev_native_device native = {.struct_size = sizeof native};
  ASSERT_OK(anydev_device_get_native(device, &native));
  ck_assert_str_eq(native.api, "level_zero");
  return native;
}
