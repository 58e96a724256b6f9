// Building, saving and loading programs.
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
  expect_damage_to_be_refused(f, ANYDEV_FORMAT_NATIVE, binary, size);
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

const struct behaviour opencl_c_behaviours[] = {
    BEHAVIOUR(options_reach_the_compiler),
    BEHAVIOUR(quotes_and_blanks_in_options_mean_the_same_everywhere),
    BEHAVIOUR(a_quoted_include_folder_may_have_spaces),
    BEHAVIOUR(a_kernel_may_have_no_parameters),
    BEHAVIOUR(a_build_error_comes_with_the_log),
    BEHAVIOUR(an_unknown_kernel_name_suggests_the_nearest),
    BEHAVIOUR(a_program_can_be_destroyed_with_work_pending),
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
