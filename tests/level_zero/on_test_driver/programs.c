// Building programs, and the limits of a launch.
#include <dlfcn.h>
#include <signal.h>

#include "conformance/spirv_iota.h"
#include "level_zero/on_test_driver/rig.h"

TEST(a_binary_reloads_natively_or_else_from_its_spirv) {
  start(3, "");
  const void *binary;
  size_t size;
  ASSERT_OK(anydev_program_get_binary(
      load(device, ANYDEV_FORMAT_SPIRV, spirv_iota, sizeof spirv_iota), &binary, &size));
  for (int i = 0; i < 2; i++) {
    anydev_device *target = device_named(format("level_zero:%d", i));
    anydev_program *program = load(target, ANYDEV_FORMAT_NATIVE, binary, size);
    ck_assert_int_eq(driver->spirv_builds, 1 + i);
    uint32_t *out = allocate(target, ANYDEV_MEMORY_SHARED, 8);
    ASSERT_OK(launch_iota(anydev_default_queue(target), program, anydev_range_1d(2), out));
    ASSERT_OK(anydev_device_sync(target));
    ck_assert_uint_eq(out[1], 6);
  }
  ASSERT_ERROR(anydev_program_create(device, ANYDEV_FORMAT_NATIVE, "\177ELF of no GPU at all", 21,
                                     NULL, &(anydev_program *){NULL}),
               BUILD, "INVALID_NATIVE_BINARY");
}

static long spirv_builds_for_source(const char *selector) {
  static const char source[] = "kernel void nothing(global int *out) {}";
  long before = driver->spirv_builds;
  ASSERT_OK(
      anydev_program_destroy(load(device_named(selector), ANYDEV_FORMAT_OPENCL_C, source, 0)));
  return driver->spirv_builds - before;
}

TEST(the_cache_tells_models_and_addressing_modes_apart) {
  start(3, "[plugin narrow]\npath = " LEVEL_ZERO_PLUGIN "\nlarge_allocations = no");
  static const char *const selectors[] = {"level_zero:0", "level_zero:1", "narrow:0"};
  for (size_t i = 0; i < COUNT_OF(selectors); i++) {
    ck_assert_int_eq(spirv_builds_for_source(selectors[i]), 1);
    ck_assert_int_eq(spirv_builds_for_source(selectors[i]), 0);
  }
}

TEST(parameters_have_their_names_and_built_in_types) {
  start(3, "");
  anydev_kernel *kernel = build_kernel(
      "kernel void scale(global float4 *values, float factor) { *values *= factor; }", "", "scale");
  anydev_param_info info = {.struct_size = sizeof info};
  ASSERT_OK(anydev_kernel_get_param_info(kernel, 0, &info));
  ck_assert_str_eq(format("%s %s %zu", info.resolved_type, info.name, info.alignment),
                   "float4* values 16");
  ASSERT_OK(anydev_kernel_get_param_info(kernel, 1, &info));
  ck_assert_str_eq(info.name, "factor");
}

TEST(too_many_groups_are_refused) {
  start(3, "");
  anydev_program *program = load(device, ANYDEV_FORMAT_SPIRV, spirv_iota, sizeof spirv_iota);
  ASSERT_ERROR(launch_iota(queue, program, anydev_range_2d(1, 65536), NULL), TOO_LARGE,
               "65536 work-groups");
  ASSERT_ERROR(launch_iota(queue, program, anydev_range_1d((1ULL << 32) + 1), NULL), TOO_LARGE,
               "4294967297 work-items");
  ASSERT_ERROR(launch_iota(queue, program, (anydev_range){1, {1ULL << 32}, {256}}, NULL), TOO_LARGE,
               "4294967296 work-items");
}

LOOP_TEST(a_kernel_has_its_own_group_limit, 2) {
  start(_i ? 15 : 3, "");
  anydev_kernel *kernel = build_kernel(
      "kernel void heavy(global uint *out) { *out = get_local_size(0); }", "", "heavy");
  anydev_kernel_info info = {.struct_size = sizeof info};
  ASSERT_OK(anydev_kernel_get_info(kernel, &info));
  ck_assert_uint_eq(info.max_group_size, DRIVER_HEAVY_GROUP_SIZE);
  ASSERT_ERROR(anydev_launch(queue, kernel, &(anydev_range){1, {64}, {32}},
                             (anydev_arg[]){ANYDEV_PTR(NULL)}, 1),
               INVALID_ARGUMENT, "it allows 24");
  ck_assert_uint_eq(result_of(kernel, anydev_range_1d(64)), 16); // the driver suggests 32
  ck_assert_int_eq(driver->violations, 0);
}

TEST(too_many_bytes_of_arguments_are_refused) {
  start(3, "");
  anydev_kernel *kernel = build_kernel(
      "typedef struct { char bytes[1017]; } big;\n"
      "kernel void k(global char *x, big b) { *x = b.bytes[9]; }",
      "", "k");
  char big[DRIVER_MAX_ARG_BYTES - 7] = "";
  ASSERT_ERROR(anydev_launch(queue, kernel, &(anydev_range){1, {1}, {0}},
                             (anydev_arg[]){ANYDEV_PTR(NULL), ANYDEV_VALUE(big)}, 2),
               TOO_LARGE, "1025 bytes of arguments");
}

TEST(get_work_dim_counts_dimensions_of_size_1) {
  static const char source[] =
      "uint dims(void) { return get_work_dim(); }\n"
      "kernel void other(global uint *out) { *out = 99; }\n"
      "kernel void k(global uint *x) { *x = dims() * 10 + get_work_dim(); }";
  static const anydev_range ranges[] = {{2, {2, 1}, {0}},    {3, {2, 1, 1}, {0}}, {1, {1}, {0}},
                                        {3, {1, 2, 1}, {0}}, {2, {1, 2}, {0}},    {2, {1, 1}, {0}}};
  start(3, "");
  for (int is_cached = 0; is_cached < 2; is_cached++) {
    anydev_kernel *kernel = build_kernel(source, "", "k");
    for (size_t i = 0; i < COUNT_OF(ranges); i++) {
      ck_assert_uint_eq(result_of(kernel, ranges[i]), 11 * ranges[i].dims);
    }
  }
  ck_assert_int_eq(driver->spirv_builds, 1 + 2 * 2);
}

// ---- The compiler

LOOP_TEST(ocloc_is_never_loaded_into_the_application, 2) {
  setenv("ANYDEV_PROBE", _i ? "inline" : "fresh", 1);
  start(3, "");
  build_kernel("kernel void k() {}", "", "k");
  ck_assert(!dlopen("libocloc.so", RTLD_LAZY | RTLD_NOLOAD));
}

LOOP_TEST(a_crash_of_the_compiler_is_a_build_error, 2) {
  start(3, "compiler = " CRASHING_OCLOC);
  if (_i) signal(SIGCHLD, SIG_IGN);
  ASSERT_ERROR(anydev_program_create(device, ANYDEV_FORMAT_OPENCL_C, "kernel void k() {}", 0, NULL,
                                     &(anydev_program *){NULL}),
               BUILD, _i ? "anydev-ocloc" : "signal 9");
}

static const char *const quoted_options[] = {"-I \"%s\" -DB=\"1 + 2\"", "-I\"%s\" -D \"B=1 + 2\"",
                                             "\"-I%s\"\n\"-DB=1 + 2\"",
                                             "\"-I\" \"%s\" -DB=\"sizeof \\\"a \\\"\""};

TABLE_TEST(options_are_quoted_as_on_the_cpu, quoted_options) {
  start(3, "");
  write_text("my headers/a.h", "#define A 40\n");
  anydev_kernel *kernel =
      build_kernel("#include \"a.h\"\nkernel void k(global uint *out) { *out = A + B + __LINE__; }",
                   format(quoted_options[_i], scratch_path("my headers")), "k");
  ck_assert_uint_eq(result_of(kernel, anydev_range_1d(1)), 45);
}

TEST(without_ocloc_source_is_unsupported_and_spirv_works) {
  start(3, "compiler = libocloc.so.999");
  ck_assert(!(anydev_device_get_info(device)->formats & ANYDEV_FORMAT_BIT(ANYDEV_FORMAT_OPENCL_C)));
  ASSERT_ERROR(anydev_program_create(device, ANYDEV_FORMAT_OPENCL_C, "kernel void k() {}", 0, NULL,
                                     &(anydev_program *){NULL}),
               UNSUPPORTED, "give SPIR-V, or install libocloc");
  load(device, ANYDEV_FORMAT_SPIRV, spirv_iota, sizeof spirv_iota);
}
