// Building, saving and loading programs, and what kernels in OpenCL C can count on.
#include <stdio.h>
#include <string.h>

#include "base/os/file.h"
#include "conformance/spirv_iota.h"
#include "conformance/suite.h"

static const char scale_source[] =
    "kernel void test(global uint *out, uint first) {\n"
    "  out[get_global_id(0)] = first + get_global_id(0) + EXTRA;\n"
    "}\n";

static void expect_iota_from(struct fixture *f, anydev_program *program, const char *name,
                             uint32_t extra) {
  anydev_kernel *kernel;
  void *out = new_memory(f->device, ANYDEV_MEMORY_DEVICE, 400);
  EXPECT_OK(anydev_kernel_get(program, name, &kernel));
  EXPECT_OK(LAUNCH(f->queue, kernel, 100, ANYDEV_PTR(out), UINT(5)));
  expect_sequence(f->queue, out, 100, 5 + extra);
}

static anydev_program *build_scale(struct fixture *f, size_t size, const char *options) {
  require_format(f, ANYDEV_FORMAT_OPENCL_C);
  return new_program(f->device, ANYDEV_FORMAT_OPENCL_C, scale_source, size, options);
}

static void options_reach_the_compiler(struct fixture *f) {
  expect_iota_from(f, build_scale(f, 0, "-DEXTRA=7"), "test", 7);
  expect_iota_from(f, build_scale(f, sizeof scale_source, "-cl-mad-enable -D EXTRA=8"), "test", 8);
}

static void quotes_and_blanks_in_options_mean_the_same_everywhere(struct fixture *f) {
  static const char *const options[] = {"-w\t-DEXTRA=\"__LINE__ + 5\"\n",
                                        "-DEXTRA=\"sizeof \\\"a  b c\\\"\"",
                                        "-D \"SUM(a, b)=a + b\"\r\n-D\tEXTRA=SUM(3,4)"};
  for (size_t i = 0; i < COUNT_OF(options); i++) {
    expect_iota_from(f, build_scale(f, 0, options[i]), "test", 7);
  }
  anydev_program *program;
  EXPECT_ERROR(anydev_program_create(f->device, ANYDEV_FORMAT_OPENCL_C, scale_source, 0,
                                     "-DEXTRA=7 -I two words", &program),
               BUILD, "words");
}

static anydev_status build_with_folder(struct fixture *f, const char *before, const char *folder) {
  char options[PATH_MAX + 32];
  snprintf(options, sizeof options, "-I \"no such folder\" %s%s\"", before, folder);
  anydev_program *program;
  anydev_status status =
      anydev_program_create(f->device, ANYDEV_FORMAT_OPENCL_C,
                            "#include \"found.h\"\nkernel void test() {}", 0, options, &program);
  anydev_program_destroy(program);
  return status;
}

static void a_quoted_include_folder_may_have_spaces(struct fixture *f) {
  require_format(f, ANYDEV_FORMAT_OPENCL_C);
  char folder[PATH_MAX];
  if (os_scratch_create(OS_SCRATCH_PARENT, "anydev with  spaces ", folder) != 0) {
    end_case(SKIPPED, "no folder can be made in " OS_SCRATCH_PARENT);
  }
  char header[PATH_MAX + 16];
  snprintf(header, sizeof header, "%s/found.h", folder);
  FILE *file = fopen(header, "w");
  if (file) fclose(file);
  static const char *const spellings[] = {"-I \"", "-I\"", "\"-I"};
  anydev_status status = ANYDEV_OK;
  for (size_t i = 0; status == ANYDEV_OK && i < COUNT_OF(spellings); i++) {
    status = build_with_folder(f, spellings[i], folder);
  }
  os_scratch_remove(folder);
  EXPECT_OK(status);
}

static void a_kernel_may_have_no_parameters(struct fixture *f) {
  require_format(f, ANYDEV_FORMAT_OPENCL_C);
  char source[sizeof scale_source + 32];
  snprintf(source, sizeof source, "%skernel void idle(void) {}", scale_source);
  anydev_program *program = new_program(f->device, ANYDEV_FORMAT_OPENCL_C, source, 0, "-DEXTRA=7");
  anydev_kernel *idle;
  anydev_range range = anydev_range_1d(1);
  EXPECT_OK(anydev_kernel_get(program, "idle", &idle));
  EXPECT_OK(anydev_launch(f->queue, idle, &range, NULL, 0));
  expect_iota_from(f, program, "test", 7);
}

static void a_build_error_comes_with_the_log(struct fixture *f) {
  require_format(f, ANYDEV_FORMAT_OPENCL_C);
  anydev_program *program;
  EXPECT_ERROR(
      anydev_program_create(f->device, ANYDEV_FORMAT_OPENCL_C, scale_source, 0, NULL, &program),
      BUILD, "EXTRA");
  EXPECT(program == NULL);
  EXPECT(strstr(anydev_last_error(), ":2:") || strstr(anydev_last_error(), "(2)"));
}

static void an_unknown_kernel_name_suggests_the_nearest(struct fixture *f) {
  anydev_kernel *kernel;
  EXPECT_ERROR(anydev_kernel_get(build_scale(f, 0, "-DEXTRA=7"), "tset", &kernel), INVALID_ARGUMENT,
               "\"test\"");
}

static void a_program_can_be_destroyed_with_work_pending(struct fixture *f) {
  require_format(f, ANYDEV_FORMAT_OPENCL_C);
  uint32_t rounds = slow_rounds(f);
  void *out = new_memory(f->device, ANYDEV_MEMORY_DEVICE, 400);
  anydev_program *program;
  anydev_kernel *kernel;
  EXPECT_OK(anydev_program_create(f->device, ANYDEV_FORMAT_OPENCL_C, scale_source, 0, "-DEXTRA=7",
                                  &program));
  EXPECT_OK(anydev_kernel_get(program, "test", &kernel));
  EXPECT_OK(anydev_fill(f->queue, out, "", 1, 400));
  EXPECT_OK(LAUNCH(f->queue, basic_kernel(f, "churn"), 1, ANYDEV_PTR(out), UINT(rounds)));
  EXPECT_OK(LAUNCH(f->queue, kernel, 100, ANYDEV_PTR(out), UINT(1)));
  EXPECT_OK(anydev_program_destroy(program));
  expect_sequence(f->queue, out, 100, 8);
}

static char *save_scale(struct fixture *f, size_t *size) {
  require_format(f, ANYDEV_FORMAT_NATIVE);
  const void *binary;
  EXPECT_OK(anydev_program_get_binary(build_scale(f, 0, "-DEXTRA=7"), &binary, size));
  return memcpy(new_plain_memory(*size), binary, *size);
}

static void a_saved_binary_runs_and_still_checks_arguments(struct fixture *f) {
  size_t size;
  char *binary = save_scale(f, &size);
  anydev_program *program = new_program(f->device, ANYDEV_FORMAT_NATIVE, binary, size, NULL);
  memset(binary, 0, size);
  expect_iota_from(f, program, "test", 7);
  anydev_kernel *kernel;
  uint16_t narrow = 0;
  EXPECT_OK(anydev_kernel_get(program, "test", &kernel));
  EXPECT_ERROR(LAUNCH(f->queue, kernel, 1, ANYDEV_PTR(NULL), ANYDEV_VALUE(narrow)),
               INVALID_ARGUMENT, "2 bytes, the kernel takes 4 (uint)");
}

static void a_damaged_binary_is_refused(struct fixture *f) {
  size_t size;
  char *binary = save_scale(f, &size);
  anydev_program *program;
  const size_t places[] = {1, 3, 9, size / 2, size - 1};
  for (size_t i = 0; i < COUNT_OF(places); i++) {
    EXPECT_ERROR(
        anydev_program_create(f->device, ANYDEV_FORMAT_NATIVE, binary, places[i], NULL, &program),
        BUILD, "truncated");
    binary[places[i]] ^= 1;
    EXPECT_ERROR(
        anydev_program_create(f->device, ANYDEV_FORMAT_NATIVE, binary, size, NULL, &program), BUILD,
        "damaged");
    binary[places[i]] ^= 1;
  }
}

static void spirv_runs(struct fixture *f) {
  require_format(f, ANYDEV_FORMAT_SPIRV);
  expect_iota_from(f,
                   new_program(f->device, ANYDEV_FORMAT_SPIRV, spirv_iota, sizeof spirv_iota, NULL),
                   "iota", 0);
  anydev_program *program;
  EXPECT_ERROR(
      anydev_program_create(f->device, ANYDEV_FORMAT_SPIRV, scale_source, 64, NULL, &program),
      BUILD, "SPIR-V");
}

static void work_items_know_their_place_in_three_dimensions(struct fixture *f) {
  anydev_kernel *kernel = build_kernel(
      f,
      "uint place(uint d) {\n"
      "  if (get_group_id(d) * get_local_size(d) + get_local_id(d) != get_global_id(d)) return "
      "9999;\n"
      "  if (get_num_groups(d) * get_local_size(d) != get_global_size(d)) return 9999;\n"
      "  return get_global_id(d);\n"
      "}\n"
      "kernel void test(global uint *out, global uint *shape) {\n"
      "  uint at = (place(2) * get_global_size(1) + place(1)) * get_global_size(0) + place(0);\n"
      "  if (at < 720) out[at] = at + get_work_dim();\n"
      "  if (at == 0) *shape = get_local_size(0) * 100 + get_local_size(1) * 10 + "
      "get_local_size(2);\n"
      "}\n",
      NULL);
  static const anydev_range ranges[] = {{3, {12, 10, 6}, {3, 5, 2}},
                                        {3, {12, 10, 6}, {0}},
                                        {2, {24, 30, 0}, {3, 2, 7}},
                                        {1, {720}, {0}}};
  static const uint32_t shapes[] = {352, 0, 321, 0};
  for (size_t i = 0; i < COUNT_OF(ranges); i++) {
    void *out = new_memory(f->device, ANYDEV_MEMORY_DEVICE, sizeof(uint32_t[720]));
    void *shape = new_memory(f->device, ANYDEV_MEMORY_DEVICE, 4);
    EXPECT_OK(
        anydev_launch(f->queue, kernel, &ranges[i], ARGS(ANYDEV_PTR(out), ANYDEV_PTR(shape))));
    expect_sequence(f->queue, out, 720, ranges[i].dims);
    if (shapes[i]) expect_sequence(f->queue, shape, 1, shapes[i]);
  }
}

static void values_of_every_width_and_null_pointers_arrive(struct fixture *f) {
  anydev_kernel *kernel = build_kernel(
      f,
      "typedef struct { char tag; long big; float scale[4]; } record;\n"
      "kernel void test(global long *out, char a, short b, long c, float d, record e,\n"
      "                 global int *absent) {\n"
      "  out[0] = a; out[1] = b; out[2] = c; out[3] = d * 4;\n"
      "  out[4] = e.tag + e.big + (long)e.scale[2]; out[5] = absent == 0;\n"
      "}\n",
      NULL);
  int64_t *out = new_memory(f->device, ANYDEV_MEMORY_SHARED, sizeof(int64_t[6]));
  int8_t a = -3;
  int16_t b = -300;
  int64_t c = -5000000000;
  float d = 2.25F;
  struct {
    int8_t tag;
    int64_t big;
    float scale[4];
  } e = {1, 20, {0, 0, 300}};
  EXPECT_OK(LAUNCH(f->queue, kernel, 1, ANYDEV_PTR(out), ANYDEV_VALUE(a), ANYDEV_VALUE(b),
                   ANYDEV_VALUE(c), ANYDEV_VALUE(d), ANYDEV_VALUE(e), ANYDEV_PTR(NULL)));
  memset(&e, 0, sizeof e);
  EXPECT_OK(anydev_queue_sync(f->queue));
  static const int64_t expected[] = {-3, -300, -5000000000, 9, 321, 1};
  for (size_t i = 0; i < COUNT_OF(expected); i++) {
    EXPECT_EQUAL(out[i], expected[i]);
  }
}

static void local_memory_comes_as_an_argument(struct fixture *f) {
  anydev_kernel *kernel = build_kernel(
      f,
      "kernel void test(global uint *out, local uint *first, local volatile uint *second) {\n"
      "  first[get_local_id(0)] = get_global_id(0);\n"
      "  second[get_local_id(0)] = 10;\n"
      "  out[get_global_id(0)] = first[get_local_id(0)] + second[get_local_id(0)];\n"
      "}\n",
      NULL);
  anydev_arg out = ANYDEV_PTR(new_memory(f->device, ANYDEV_MEMORY_DEVICE, 2048));
  anydev_range range = {1, {512}, {16}};
  EXPECT_OK(anydev_launch(f->queue, kernel, &range, ARGS(out, ANYDEV_LOCAL(64), ANYDEV_LOCAL(64))));
  expect_sequence(f->queue, out.data, 512, 10);
  EXPECT_ERROR(
      anydev_launch(f->queue, kernel, &range,
                    ARGS(out, ANYDEV_LOCAL(64), ANYDEV_LOCAL(f->info->local_memory_bytes))),
      TOO_LARGE, "local memory");
}

static void a_required_group_size_is_used_and_enforced(struct fixture *f) {
  anydev_kernel *kernel =
      build_kernel(f,
                   "kernel __attribute__((reqd_work_group_size(8, 1, 1)))\n"
                   "void test(global uint *out) {\n"
                   "  out[get_global_id(0)] = get_global_id(0) + get_local_size(0);\n"
                   "}\n",
                   NULL);
  anydev_kernel_info info = {.struct_size = sizeof info};
  EXPECT_OK(anydev_kernel_get_info(kernel, &info));
  EXPECT(info.required_group[0] == 8 && info.param_count == 1 && !strcmp(info.name, "test"));
  EXPECT(!info.max_group_size || info.max_group_size >= 8);
  anydev_arg out = ANYDEV_PTR(new_memory(f->device, ANYDEV_MEMORY_DEVICE, 256));
  EXPECT_OK(LAUNCH(f->queue, kernel, 64, out));
  expect_sequence(f->queue, out.data, 64, 8);
  EXPECT_ERROR(anydev_launch(f->queue, kernel, &(anydev_range){1, {64}, {16}}, &out, 1),
               INVALID_ARGUMENT, "requires");
}

static void a_kernel_can_follow_a_native_pointer_stored_in_memory(struct fixture *f) {
  void *target = new_memory(f->device, ANYDEV_MEMORY_DEVICE, 4);
  anydev_pointer_info info;
  EXPECT_OK(anydev_pointer_query(target, &info));
  if (!(info.flags & ANYDEV_POINTER_NATIVE)) end_case(SKIPPED, "its pointers are stand-ins");
  anydev_kernel *kernel =
      build_kernel(f, "kernel void test(global ulong *link) { *(global uint *)*link = 42; }", NULL);
  uint64_t *link = new_memory(f->device, ANYDEV_MEMORY_SHARED, 8);
  *link = (uintptr_t)target;
  EXPECT_OK(LAUNCH(f->queue, kernel, 1, ANYDEV_PTR(link)));
  expect_sequence(f->queue, target, 1, 42);
}

// Each expression is true in OpenCL C. `one` is 1, but the compiler cannot know that.
static void scalar_opencl_c_means_what_the_specification_says(struct fixture *f) {
  static const char source[] =
      "#define CHECK(expression) if (!(expression)) *failed_line = __LINE__\n"
      "__constant int table[] = {2, 3, 5};\n"
      "struct pair { int new, class; };\n"
      "int twice(int);\n"
      "static inline int sum(const struct pair *this) { return this->new + twice(this->class); }\n"
      "int twice(int x) { return 2 * x; }\n"
      "uint lane(void) { return get_global_id(0); }\n"
      "__kernel void test(__global uint *restrict failed_line, const int one) {\n"
      "  struct pair pair = {one, table[one]};\n"
      "  CHECK(sum(&pair) == 7 && lane() == 0);\n"
      "  CHECK(one << (32 + one) == 2 && (long)one << (64 + one) == 2 && -8 >> (32 + one) == -4);\n"
      "  uint bits = 3; bits <<= 33 * one; bits >>= one + 32; CHECK(bits == 3);\n"
      "  CHECK((char)(200 * one) < 0 && sizeof(long) == 8);\n"
      "  CHECK(min(one, 4) == 1 && max(2u, (uint)one) == 2 && clamp(9 * one, 0, 4) == 4);\n"
      "  CHECK(abs(-5 * one) == 5u && abs_diff(one, -3) == 4);\n"
      "  CHECK(rotate(0x80000001u, (uint)one) == 3 && clz(one) == 31 && clz((uchar)one) == 7);\n"
      "  CHECK(popcount(-one) == 32 && mul_hi(0x80000000u, 4u * one) == 2 && mad24(one, 2, 3) == "
      "5);\n"
      "  CHECK(fabs(sqrt(16.0f * one) - 4) < 1e-5f && fabs(exp(log(3.0f * one)) - 3) < 1e-4f);\n"
      "  CHECK(fabs(sin(M_PI_2_F * one) - 1) < 1e-5f && fabs(pow(2.0f, 3.0f * one) - 8) < 1e-4f);\n"
      "  CHECK(fmin(NAN, (float)one) == 1 && fmax((float)one, NAN) == 1 && isnan(NAN * one));\n"
      "  CHECK(floor(-1.5f * one) == -2 && mix(2.0f, 4.0f, 0.5f * one) == 3 && select(5, 6, one) "
      "== 6);\n"
      "  CHECK(as_uint((float)one) == 0x3f800000 && convert_int(2.9f * one) == 2);\n"
      "}\n";
  uint32_t *failed_line = new_memory(f->device, ANYDEV_MEMORY_SHARED, 4);
  *failed_line = 0;
  EXPECT_OK(LAUNCH(f->queue, build_kernel(f, source, NULL), 1, ANYDEV_PTR(failed_line), UINT(1)));
  EXPECT_OK(anydev_queue_sync(f->queue));
  EXPECT_EQUAL(*failed_line, 0);
}

static void atomics_lose_no_update(struct fixture *f) {
  anydev_kernel *kernel = build_kernel(f,
                                       "kernel void test(global uint *out) {\n"
                                       "  atomic_inc(out);\n"
                                       "  atomic_max(out + 1, (uint)get_global_id(0) + 2);\n"
                                       "}\n",
                                       NULL);
  void *out = new_memory(f->device, ANYDEV_MEMORY_DEVICE, 8);
  EXPECT_OK(anydev_fill(f->queue, out, "", 1, 8));
  EXPECT_OK(LAUNCH(f->queue, kernel, 20480, ANYDEV_PTR(out)));
  expect_sequence(f->queue, out, 2, 20480);
}

static void doubles_keep_their_precision(struct fixture *f) {
  if (!f->info->has_fp64) end_case(SKIPPED, "the device has no fp64");
  anydev_kernel *kernel =
      build_kernel(f,
                   "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
                   "kernel void test(global double *out, double x) { *out = x + 1; }\n",
                   NULL);
  double *out = new_memory(f->device, ANYDEV_MEMORY_SHARED, 8);
  double tiny = 0x1p-50;
  EXPECT_OK(LAUNCH(f->queue, kernel, 1, ANYDEV_PTR(out), ANYDEV_VALUE(tiny)));
  EXPECT_OK(anydev_queue_sync(f->queue));
  EXPECT(*out == 1 + 0x1p-50);
}

const struct behaviour opencl_c_behaviours[] = {
    BEHAVIOUR(options_reach_the_compiler),
    BEHAVIOUR(quotes_and_blanks_in_options_mean_the_same_everywhere),
    BEHAVIOUR(a_quoted_include_folder_may_have_spaces),
    BEHAVIOUR(a_kernel_may_have_no_parameters),
    BEHAVIOUR(a_build_error_comes_with_the_log),
    BEHAVIOUR(an_unknown_kernel_name_suggests_the_nearest),
    BEHAVIOUR(a_program_can_be_destroyed_with_work_pending),
    BEHAVIOUR(work_items_know_their_place_in_three_dimensions),
    BEHAVIOUR(values_of_every_width_and_null_pointers_arrive),
    BEHAVIOUR(local_memory_comes_as_an_argument),
    BEHAVIOUR(a_required_group_size_is_used_and_enforced),
    BEHAVIOUR(a_kernel_can_follow_a_native_pointer_stored_in_memory),
    BEHAVIOUR(scalar_opencl_c_means_what_the_specification_says),
    BEHAVIOUR(atomics_lose_no_update),
    BEHAVIOUR(doubles_keep_their_precision),
    {NULL, NULL},
};

const struct behaviour binary_behaviours[] = {
    BEHAVIOUR(a_saved_binary_runs_and_still_checks_arguments),
    BEHAVIOUR(a_damaged_binary_is_refused),
    {NULL, NULL},
};

const struct behaviour spirv_behaviours[] = {
    BEHAVIOUR(spirv_runs),
    {NULL, NULL},
};
