// A program's list of kernels, and what is known of their parameters, by each way to a program.
#include "cache/rig.h"

static const char source[] =
    "typedef float real;\n"
    "typedef struct { char tag; long big; } pair;\n"
    "kernel void first(global const real *in, local int3 *scratch, pair both, ushort count) {}\n"
    "kernel void second(global void *anything) {}\n";

static const char *const everything =
    "in float* 4 4, scratch int3* 16 16, both struct pair 16 8, count ushort 2 2, ";

static anydev_program *create(const char *id, anydev_format kind, const void *data, size_t size) {
  anydev_program *program;
  ASSERT_OK(anydev_program_create(device_named(id), kind, data, size, NULL, &program));
  return program;
}

static anydev_program *build_on(const char *id) {
  return create(id, ANYDEV_FORMAT_OPENCL_C, source, 0);
}

static const char *describe_and_destroy(anydev_program *program, const char *name) {
  anydev_kernel *kernel;
  ASSERT_OK(anydev_kernel_get(program, name, &kernel));
  const char *text = "";
  anydev_param_info info = {.struct_size = sizeof info};
  for (size_t i = 0; anydev_kernel_get_param_info(kernel, i, &info) == ANYDEV_OK; i++) {
    text = format("%s%s %s %zu %zu, ", text, info.name, info.resolved_type, info.element_size,
                  info.alignment);
  }
  ASSERT_CONTAINS(anydev_last_error(), "has no parameter");
  ASSERT_OK(anydev_program_destroy(program));
  return text;
}

static void use_oclgrind(void) {
  setenv("OCL_ICD_VENDORS", ICD_FOLDER "/oclgrind", 1);
  use_config("[plugin opencl]\nenabled = yes\n");
}

TEST(the_compiler_knows_everything_and_the_cache_and_saved_programs_keep_it) {
  log_text();
  ck_assert_str_eq(describe_and_destroy(build_on("cpu:0"), "first"), everything);
  anydev_program *cached = build_on("cpu:0");
  ASSERT_CONTAINS(log_text(), "found the program in the cache");
  const void *binary;
  size_t size;
  ASSERT_OK(anydev_program_get_binary(cached, &binary, &size));
  anydev_program *loaded = create("cpu:0", ANYDEV_FORMAT_NATIVE, binary, size);
  ck_assert_str_eq(describe_and_destroy(loaded, "first"), everything);
  ck_assert_str_eq(describe_and_destroy(cached, "second"), "anything void* 0 1, ");
}

TEST(a_driver_gives_names_and_the_types_that_no_typedef_hides) {
  use_oclgrind();
  for (int from_cache = 0; from_cache < 2; from_cache++) {
    ck_assert_str_eq(describe_and_destroy(build_on("opencl:0"), "first"),
                     "in  0 0, scratch int3* 16 16, both  0 0, count ushort 2 2, ");
  }
}

static anydev_program *bundle_for_oclgrind(const char *text) {
  use_oclgrind();
  anydev_bundle *bundle;
  ASSERT_OK(anydev_compile(
      text, 0, &(anydev_compile_options){sizeof(anydev_compile_options), .targets = "source"},
      &bundle));
  anydev_program *program = create("opencl:0", ANYDEV_FORMAT_BUNDLE, bundle->data, bundle->size);
  ASSERT_OK(anydev_bundle_destroy(bundle));
  return program;
}

TEST(a_bundle_gives_a_driver_everything) {
  ck_assert_str_eq(describe_and_destroy(bundle_for_oclgrind(source), "first"), everything);
}

TEST(a_bundle_tells_a_driver_of_images_and_samplers_behind_typedefs) {
  const char *text =
      describe_and_destroy(bundle_for_oclgrind("typedef read_only image2d_t picture;\n"
                                               "typedef sampler_t rule;\n"
                                               "kernel void look(picture in, rule how) {}"),
                           "look");
  ASSERT_CONTAINS(text, "in read_only image2d_t");
  ASSERT_CONTAINS(text, "how sampler_t");
}

// Oclgrind builds OpenCL 1.2.
TEST(a_driver_that_takes_another_branch_keeps_its_own_image_type) {
  anydev_program *program = bundle_for_oclgrind(
      "#if __OPENCL_VERSION__ == 300\n"
      "kernel void look(image3d_t in) {}\n"
      "#else\n"
      "kernel void look(image2d_t in) {}\n"
      "#endif");
  ASSERT_CONTAINS(describe_and_destroy(program, "look"), "in read_only image2d_t");
}

static int do_nothing(const anydev_host_share *share) {
  (void)share;
  return 0;
}

TEST(of_a_host_function_without_parameters_nothing_is_known) {
  anydev_param_info info = {.struct_size = sizeof info, .alignment = 5};
  ASSERT_OK(
      anydev_kernel_get_param_info(host_kernel(device_named("cpu:0"), do_nothing, NULL), 3, &info));
  ck_assert(!info.name[0] && !info.resolved_type[0] && !info.element_size && !info.alignment);
}

TEST(a_program_lists_as_many_kernels_as_there_is_room_for) {
  anydev_program *program = build_on("cpu:0");
  anydev_kernel *kernels[3] = {NULL};
  anydev_kernel *named[2];
  size_t count;
  ASSERT_OK(anydev_kernel_get(program, "first", &named[0]));
  ASSERT_OK(anydev_kernel_get(program, "second", &named[1]));
  ASSERT_OK(anydev_program_get_kernels(program, kernels, 1, &count));
  ck_assert(count == 2 && kernels[0] == named[0] && !kernels[1]);
  ASSERT_OK(anydev_program_get_kernels(program, kernels, 3, &count));
  ck_assert(count == 2 && kernels[1] == named[1] && !kernels[2]);
  ASSERT_ERROR(anydev_program_get_kernels(program, NULL, 1, &count), INVALID_ARGUMENT, "kernels");
  ASSERT_OK(anydev_program_destroy(program));
}
