// What is particular to the OpenCL plugin, with PoCL and Oclgrind.
#include "support/harness.h"

static void use_drivers(const char *folder, const char *keys) {
  setenv("OCL_ICD_VENDORS", format(ICD_FOLDER "/%s", folder), 1);
  use_config(format("[plugin opencl]\nenabled = yes\n%s", keys));
}

static const anydev_device_info *info_of(const char *selector) {
  return anydev_device_get_info(device_named(selector));
}

static anydev_status build(const char *selector, const char *source, const char *options,
                           anydev_program **program) {
  return anydev_program_create(device_named(selector), ANYDEV_FORMAT_OPENCL_C, source, 0, options,
                               program);
}

START_TEST(drivers_are_listed_by_icd_file_each_with_its_best_tier) {
  setenv("POCL_DEVICES", "basic pthread", 1);
  use_drivers("pocl+oclgrind", "");
  ck_assert_str_eq(listed_ids(), "opencl:0 opencl:1 opencl:2 cpu:0");
  ck_assert_str_eq(info_of("opencl:0")->driver, "Oclgrind");
  ck_assert_str_eq(info_of("opencl:0")->memory_model, "buffer");
  ck_assert(!info_of("opencl:0")->has_native_shared && info_of("opencl:0")->arg_alignment == 128);
  ck_assert(!(info_of("opencl:0")->formats & ANYDEV_FORMAT_BIT(ANYDEV_FORMAT_SPIRV)));
  ck_assert_str_eq(info_of("opencl:2")->memory_model, "svm");
  ck_assert(info_of("opencl:2")->has_native_shared && info_of("opencl:2")->arg_alignment == 1);
  ck_assert_str_eq(info_of("*")->id, "opencl:1");
}
END_TEST

START_TEST(a_forced_tier_that_a_device_lacks_is_an_error_on_that_device) {
  use_drivers("pocl+oclgrind", "memory = SVM");
  void *pointer;
  ASSERT_ERROR(anydev_alloc(device_named("opencl:0"), ANYDEV_MEMORY_DEVICE, 1, &pointer),
               UNSUPPORTED, "memory = svm, but this device has no fine-grained SVM");
  ASSERT_OK(anydev_alloc(device_named("opencl:1"), ANYDEV_MEMORY_DEVICE, 1, &pointer));
}
END_TEST

static const struct {
  const char *folder, *keys, *reason;
} absences[] = {
    {"none", "", "libOpenCL.so.1: it found no driver"},
    {"pocl", "loader = libOpenCL.so.999", "no OpenCL loader"},
    {"pocl", "loader = libm.so.6", "libm.so.6 lacks cl"},
};

START_TEST(with_no_loader_or_driver_the_plugin_is_skipped) {
  use_drivers(absences[_i].folder, absences[_i].keys);
  ck_assert_str_eq(listed_ids(), "cpu:0");
  ASSERT_CONTAINS(skipped_named("opencl")->reason, absences[_i].reason);
}
END_TEST

START_TEST(the_largest_allocation_that_is_listed_can_be_made) {
  setenv("POCL_MEMORY_LIMIT", "1", 1);
  use_drivers(_i ? "oclgrind" : "pocl", "");
  anydev_device *device = device_named("opencl");
  ASSERT_OK(
      anydev_free(allocate(device, ANYDEV_MEMORY_DEVICE, info_of("opencl")->max_alloc_bytes)));
}
END_TEST

START_TEST(a_binary_is_refused_by_other_drivers) {
  use_drivers("pocl+oclgrind", "");
  anydev_program *program;
  const void *binary;
  size_t size;
  ASSERT_OK(build("opencl:1", "kernel void test() {}", NULL, &program));
  ASSERT_OK(anydev_program_get_binary(program, &binary, &size));
  for (int i = 0; i < 2; i++) {
    ASSERT_ERROR(anydev_program_create(device_named(i ? "opencl:0" : "cpu:0"), ANYDEV_FORMAT_NATIVE,
                                       binary, size, NULL, &(anydev_program *){NULL}),
                 BUILD, "another driver (Portable Computing Language");
  }
  ASSERT_OK(anydev_program_destroy(program));
  ASSERT_ERROR(anydev_program_create(device_named("opencl:1"), ANYDEV_FORMAT_NATIVE,
                                     "this is no program at all", 25, NULL, &program),
               BUILD, "CL_INVALID_BINARY");
}
END_TEST

START_TEST(bad_options_and_images_are_refused) {
  use_drivers("pocl", "");
  anydev_program *program;
  anydev_kernel *kernel;
  ASSERT_ERROR(build("opencl", "kernel void test() {}", "-nonsense", &program), BUILD, "-nonsense");
  ASSERT_OK(build("opencl", "kernel void test(read_only image2d_t picture) {}", NULL, &program));
  ASSERT_OK(anydev_kernel_get(program, "test", &kernel));
  anydev_range range = anydev_range_1d(1);
  ASSERT_ERROR(anydev_launch(anydev_default_queue(device_named("opencl")), kernel, &range,
                             (anydev_arg[]){ANYDEV_PTR(NULL)}, 1),
               UNSUPPORTED, "image");
  ASSERT_OK(anydev_program_destroy(program));
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_test(tests, drivers_are_listed_by_icd_file_each_with_its_best_tier);
  tcase_add_test(tests, a_forced_tier_that_a_device_lacks_is_an_error_on_that_device);
  ADD_TABLE_TEST(tests, with_no_loader_or_driver_the_plugin_is_skipped, absences);
  tcase_add_loop_test(tests, the_largest_allocation_that_is_listed_can_be_made, 0, 2);
  tcase_add_test(tests, a_binary_is_refused_by_other_drivers);
  tcase_add_test(tests, bad_options_and_images_are_refused);
}
