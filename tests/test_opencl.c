// What is particular to the OpenCL plugin, with PoCL and Oclgrind.
#include <anydev/image.h>

#include "plugins/opencl/pci.h"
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

TEST(drivers_are_listed_by_icd_file_each_with_its_best_tier) {
  setenv("POCL_DEVICES", "basic pthread", 1);
  use_drivers("pocl+oclgrind", "");
  ck_assert_str_eq(listed_ids(), "opencl:0 opencl:1 opencl:2 cpu:0");
  ck_assert_str_eq(info_of("opencl:0")->driver, "Oclgrind");
  ck_assert_str_eq(info_of("opencl:0")->memory_model, "buffer");
  ck_assert(!info_of("opencl:0")->has_native_shared && info_of("opencl:0")->arg_alignment == 128);
  ck_assert(!(info_of("opencl:0")->formats & ANYDEV_FORMAT_BIT(ANYDEV_FORMAT_SPIRV)));
  ck_assert_str_eq(info_of("opencl:2")->memory_model, "svm");
  ck_assert(info_of("opencl:2")->has_native_shared && info_of("opencl:2")->arg_alignment == 1);
}

TEST(routes_to_the_hosts_processor_are_duplicates_of_cpu_but_a_simulator_is_not) {
  setenv("POCL_DEVICES", "basic pthread", 1);
  use_drivers("pocl+oclgrind", "");
  ck_assert_str_eq(anydev_device_get_info(anydev_default_device())->id, "cpu:0");
  ck_assert_str_eq(info_of("cpu")->id, "cpu:0");
  ck_assert_str_eq(info_of("opencl")->id, "opencl:1");
  ck_assert(info_of("opencl:0")->duplicate_of == -1 && info_of("cpu:0")->duplicate_of == -1);
  ck_assert(info_of("opencl:1")->duplicate_of == 3 && info_of("opencl:2")->duplicate_of == 3);
  ck_assert_str_eq(selected_ids("*", ANYDEV_SELECT_DISTINCT), "opencl:0 cpu:0");
  ck_assert_str_eq(selected_ids("opencl", ANYDEV_SELECT_DISTINCT), "opencl:0 opencl:1");
}

TEST(a_forced_tier_that_a_device_lacks_is_an_error_on_that_device) {
  use_drivers("pocl+oclgrind", "memory = SVM");
  void *pointer;
  ASSERT_ERROR(anydev_alloc(device_named("opencl:0"), ANYDEV_MEMORY_DEVICE, 1, &pointer),
               UNSUPPORTED, "memory = svm, but this device has no fine-grained SVM");
  ASSERT_OK(anydev_alloc(device_named("opencl:1"), ANYDEV_MEMORY_DEVICE, 1, &pointer));
}

static const struct {
  const char *folder, *keys, *reason;
} absences[] = {
    {"none", "", "libOpenCL.so.1: it found no driver"},
    {"pocl", "loader = libOpenCL.so.999", "no OpenCL loader"},
    {"pocl", "loader = libm.so.6", "libm.so.6 lacks cl"},
};

TABLE_TEST(with_no_loader_or_driver_the_plugin_is_skipped, absences) {
  use_drivers(absences[_i].folder, absences[_i].keys);
  ck_assert_str_eq(listed_ids(), "cpu:0");
  ASSERT_CONTAINS(skipped_named("opencl")->reason, absences[_i].reason);
}

LOOP_TEST(the_largest_allocation_that_is_listed_can_be_made, 2) {
  setenv("POCL_MEMORY_LIMIT", "1", 1);
  use_drivers(_i ? "oclgrind" : "pocl", "");
  anydev_device *device = device_named("opencl");
  ASSERT_OK(
      anydev_free(allocate(device, ANYDEV_MEMORY_DEVICE, info_of("opencl")->max_alloc_bytes)));
}

TEST(a_binary_is_refused_by_other_drivers) {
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

TEST(a_saved_program_still_knows_its_images_and_samplers) {
  use_drivers("oclgrind", "");
  anydev_program *built;
  anydev_program *loaded;
  ASSERT_OK(build("opencl", "kernel void test(write_only image2d_array_t to, sampler_t how) {}",
                  NULL, &built));
  const void *binary;
  size_t size;
  ASSERT_OK(anydev_program_get_binary(built, &binary, &size));
  ASSERT_OK(anydev_program_create(device_named("opencl"), ANYDEV_FORMAT_NATIVE, binary, size, NULL,
                                  &loaded));
  anydev_kernel *kernel;
  anydev_kernel_info info = {.struct_size = sizeof info};
  anydev_param_info image = {.struct_size = sizeof image};
  ASSERT_OK(anydev_kernel_get(loaded, "test", &kernel));
  ASSERT_OK(anydev_kernel_get_info(kernel, &info));
  ASSERT_OK(anydev_kernel_get_param_info(kernel, 0, &image));
  ck_assert(info.params[0].kind == ANYDEV_ARG_IMAGE && info.params[1].kind == ANYDEV_ARG_SAMPLER);
  ck_assert_str_eq(image.resolved_type, "write_only image2d_array_t");
  ck_assert(!anydev_program_destroy(built) && !anydev_program_destroy(loaded));
}

// The second could be mistaken for a type of OpenCL C.
static const char *const image_aliases[] = {"image_t", "image2d_in_t"};

TABLE_TEST(an_image_behind_a_typedef_is_known_for_one_and_a_pointer_is_not, image_aliases) {
  use_drivers("oclgrind", "");
  anydev_program *program;
  ASSERT_OK(build("opencl",
                  "typedef read_only image2d_t ALIAS;\n"
                  "typedef global int *words;\n"
                  "kernel void test(ALIAS picture, words out) { *out = get_image_width(picture); }",
                  format("-DALIAS=%s", image_aliases[_i]), &program));
  anydev_device *device = device_named("opencl");
  anydev_queue *queue = anydev_default_queue(device);
  anydev_image_desc desc = {
      sizeof desc, ANYDEV_IMAGE_2D, ANYDEV_CHANNELS_RGBA, ANYDEV_CHANNEL_FLOAT, 7, 2, 1};
  anydev_image *image;
  anydev_kernel *kernel;
  int *out = allocate(device, ANYDEV_MEMORY_SHARED, sizeof *out);
  ASSERT_OK(anydev_image_create(device, &desc, &image));
  ASSERT_OK(anydev_kernel_get(program, "test", &kernel));
  anydev_range range = anydev_range_1d(1);
  ASSERT_OK(anydev_launch(queue, kernel, &range,
                          (anydev_arg[]){ANYDEV_IMAGE(image), ANYDEV_PTR(out)}, 2));
  ASSERT_OK(anydev_queue_sync(queue));
  ck_assert_int_eq(*out, 7);
  ck_assert(!anydev_image_destroy(image) && !anydev_program_destroy(program));
}

TEST(no_image_suits_a_parameter_of_a_type_that_anydev_lacks) {
  use_drivers("pocl", "");
  anydev_program *program;
  ASSERT_OK(build("opencl",
                  "#pragma OPENCL EXTENSION cl_khr_depth_images : enable\n"
                  "kernel void test(image2d_depth_t depths) {}",
                  NULL, &program));
  anydev_device *device = device_named("opencl");
  anydev_image_desc desc = {
      sizeof desc, ANYDEV_IMAGE_2D, ANYDEV_CHANNELS_RGBA, ANYDEV_CHANNEL_FLOAT, 7, 2, 1};
  anydev_image *image;
  anydev_kernel *kernel;
  ASSERT_OK(anydev_image_create(device, &desc, &image));
  ASSERT_OK(anydev_kernel_get(program, "test", &kernel));
  anydev_range range = anydev_range_1d(1);
  ASSERT_ERROR(anydev_launch(anydev_default_queue(device), kernel, &range,
                             (anydev_arg[]){ANYDEV_IMAGE(image)}, 1),
               INVALID_ARGUMENT, "the kernel takes read_only image2d_depth_t");
  ck_assert(!anydev_image_destroy(image) && !anydev_program_destroy(program));
}

TEST(a_kernel_that_is_named_like_a_built_in_function_keeps_its_name) {
  use_drivers("pocl", "");
  anydev_program *program;
  anydev_kernel *kernel;
  ASSERT_OK(build("opencl", "kernel void step(global int *out) { *out = 1; }", NULL, &program));
  ASSERT_OK(anydev_kernel_get(program, "step", &kernel));
  ASSERT_OK(anydev_program_destroy(program));
}

static anydev_program *load_saved(const void *binary, size_t size, const char *kernel_name) {
  anydev_program *program;
  anydev_kernel *kernel;
  ASSERT_OK(anydev_program_create(device_named("opencl"), ANYDEV_FORMAT_NATIVE, binary, size, NULL,
                                  &program));
  ASSERT_OK(anydev_kernel_get(program, kernel_name, &kernel));
  return program;
}

// Version 0.1 saved the driver's own binary, and described its kernels by the driver's names.
TEST(such_a_kernel_is_loaded_by_the_name_that_it_was_saved_under) {
  use_drivers("pocl", "");
  anydev_program *built;
  const void *binary;
  size_t size;
  ASSERT_OK(build("opencl", "kernel void step(global int *out) { *out = 1; }", NULL, &built));
  ASSERT_OK(anydev_program_get_binary(built, &binary, &size));
  ASSERT_OK(anydev_program_destroy(load_saved(binary, size, "step")));

  const char *drivers = memmem(binary, size, "poclbin", strlen("poclbin"));
  uint64_t drivers_size;
  ck_assert(drivers);
  memcpy(&drivers_size, drivers - sizeof drivers_size, sizeof drivers_size);
  anydev_program *old = load_saved(drivers, drivers_size, "_cl_step");
  ASSERT_OK(anydev_program_get_binary(old, &binary, &size));
  ASSERT_OK(anydev_program_destroy(load_saved(binary, size, "_cl_step")));
  ck_assert(!anydev_program_destroy(old) && !anydev_program_destroy(built));
}

TEST(bad_options_are_refused) {
  use_drivers("pocl", "");
  anydev_program *program;
  ASSERT_ERROR(build("opencl", "kernel void test() {}", "-nonsense", &program), BUILD, "-nonsense");
}

static anydev_status launch(const char *source, anydev_range range, const anydev_arg *args,
                            size_t arg_count) {
  anydev_program *program;
  anydev_kernel *kernel;
  ASSERT_OK(build("opencl", source, NULL, &program));
  ASSERT_OK(anydev_kernel_get(program, "test", &kernel));
  anydev_queue *queue = anydev_default_queue(device_named("opencl"));
  anydev_status status = anydev_launch(queue, kernel, &range, args, arg_count);
  if (status == ANYDEV_OK) ASSERT_OK(anydev_queue_sync(queue));
  return status;
}

#define GIGA ((size_t)1 << 30)

static const struct {
  const char *folder;
  anydev_range range;
  const char *mention;
} huge[] = {
    {"pocl", {1, {4 * GIGA}, {1}}, "4294967296 work-groups; the driver allows 4294967295"},
    {"pocl", {3, {4096, 2048, 1024}, {2, 1, 1}}, "4294967296 work-groups"},
    {"pocl", {1, {4 * GIGA + 15}, {0}}, "4294967311 work-groups"}, // a prime
    {"pocl", {2, {GIGA, GIGA}, {0}}, "work-groups"},
    {"oclgrind", {1, {2 * GIGA}, {1}}, "2147483648 work-groups"},
};

TABLE_TEST(a_launch_of_too_many_groups_is_refused, huge) {
  use_drivers(huge[_i].folder, "");
  ASSERT_ERROR(launch("kernel void test() {}", huge[_i].range, NULL, 0), TOO_LARGE,
               huge[_i].mention);
}

TEST(a_huge_range_gets_groups_that_are_few_enough) {
  use_drivers("pocl", "");
  ASSERT_OK(launch("kernel void test() {}", (anydev_range){2, {65537, 3 << 16}, {0}}, NULL, 0));
}

static const char *taking_a_value_of(int size) {
  return format(
      "typedef struct { char bytes[%d]; } blob;\n"
      "kernel void test(blob value, global int *out) { if (out) *out = value.bytes[%d]; }",
      size, size - 1);
}

TEST(pocl_takes_more_arguments_than_it_states) {
  use_drivers("pocl", "");
  static char bytes[4096] = {[4095] = 42};
  int *out = allocate(device_named("opencl"), ANYDEV_MEMORY_SHARED, sizeof *out);
  ASSERT_OK(launch(taking_a_value_of(sizeof bytes), anydev_range_1d(1),
                   (anydev_arg[]){ANYDEV_VALUE(bytes), ANYDEV_PTR(out)}, 2));
  ck_assert_int_eq(*out, 42);
}

TEST(arguments_beyond_the_drivers_limits_are_refused) {
  use_drivers("oclgrind", "");
  anydev_range one = anydev_range_1d(1);
  static char bytes[1017];
  anydev_arg args[] = {anydev_arg_make(ANYDEV_ARG_VALUE, 1016, bytes), ANYDEV_PTR(NULL)};
  ASSERT_OK(launch(taking_a_value_of(1016), one, args, 2));
  args[0].size++;
  ASSERT_ERROR(launch(taking_a_value_of(1017), one, args, 2), TOO_LARGE,
               "1025 bytes; CL_DEVICE_MAX_PARAMETER_SIZE is 1024");
  args[0] = ANYDEV_PTR(allocate(device_named("opencl"), ANYDEV_MEMORY_DEVICE, 1 << 20));
  ASSERT_ERROR(launch("kernel void test(constant int *table) {}", one, args, 1), TOO_LARGE,
               "CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE");
}

// Oclgrind is no CPU to the plugin, so it pins.
TEST(a_copy_to_another_backend_goes_through_a_mapped_buffer) {
  use_drivers("oclgrind", FAKE("acme") "adopts = yes");
  assert_copy_crosses(device_named("opencl"), device_named("acme"), 3 << 20);
  assert_copy_crosses(device_named("acme"), device_named("opencl"), 3 << 20);
  ck_assert_int_eq(fake()->live_pins, 2);
}

TEST(a_missing_pci_domain_is_looked_up_but_never_guessed) {
  enum { AMD = 0x1002 };
  write_text("pci/0000:c1:00.0/vendor", "0x8086\n");
  write_text("pci/0002:c1:00.0/vendor", "0x1002\n");
  write_text("pci/0003:c2:00.0/vendor", "0x1002\n");
  cl_device_pci_bus_info_khr pci = {.pci_bus = 0xc1};
  ck_assert(pci_find_domain(scratch_path("pci"), AMD, &pci) && pci.pci_domain == 2);
  ck_assert(pci_find_domain(scratch_path("absent"), AMD, &pci) && pci.pci_domain == 0);
  write_text("pci/0004:c1:00.0/vendor", "0x1002\n");
  ck_assert(!pci_find_domain(scratch_path("pci"), AMD, &pci));
}
