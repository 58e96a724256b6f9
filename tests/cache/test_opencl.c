// The cache with real OpenCL drivers, which must take back their own binaries.
#include <unistd.h>

#include "cache/rig.h"

enum { WAS_CACHED = 100 };

static int build_answer(void) {
  log_text();
  int answer = build_and_run(
      "#include \"answer.h\"\n"
      "kernel void test(global int *out, int addend) { *out = ANSWER + addend; }",
      format("-I %s", scratch_path("inc")));
  return answer + (strstr(log_text(), "opencl:0: found the program in the cache") ? WAS_CACHED : 0);
}

static void use_driver(const char *name) {
  use_config("[anydev]\nbackend = opencl\n[plugin opencl]\nenabled = yes\n");
  setenv("OCL_ICD_VENDORS", format(ICD_FOLDER "/%s", name), 1);
}

static const struct {
  const char *name, *variable;
  int warm_mark;
} drivers[] = {{"pocl", "POCL_EXTRA_BUILD_FLAGS", 0},
               {"oclgrind", "OCLGRIND_BUILD_OPTIONS", WAS_CACHED}};

TABLE_TEST(a_warm_program_runs_until_a_header_changes, drivers) {
  use_driver(drivers[_i].name);
  write_text("inc/answer.h", "#define ANSWER 42");
  ck_assert_int_eq(in_new_process(build_answer), 42);
  ck_assert_int_eq(in_new_process(build_answer), 42 + drivers[_i].warm_mark);
  write_text("inc/answer.h", "#define ANSWER 43");
  ck_assert_int_eq(in_new_process(build_answer), 43);
}

TABLE_TEST(a_drivers_own_build_options_count, drivers) {
  use_driver(drivers[_i].name);
  write_text("inc/answer.h", "");
  for (int answer = 1; answer <= 2; answer++) {
    setenv(drivers[_i].variable, format("-DANSWER=%d", answer), 1);
    ck_assert_int_eq(in_new_process(build_answer), answer);
    ck_assert_int_eq(in_new_process(build_answer), answer + drivers[_i].warm_mark);
  }
}

TEST(pocl_generates_no_code_for_a_kernel_that_is_never_launched) {
  use_driver("pocl");
  const char *source =
      "int fibonacci(int n) {\n"
      "  return n < 2 ? (int)get_global_id(0) : fibonacci(n - 1) + fibonacci(n - 2);\n"
      "}\n"
      "kernel void unused(global int *out) { *out = fibonacci(*out); }\n"
      "kernel void test(global int *out, int addend) { *out = 42 + addend; }";
  ck_assert_int_eq(build_and_run(source, NULL), 42);
}
