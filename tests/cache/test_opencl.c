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

static const char *const drivers[] = {"pocl", "oclgrind"};

START_TEST(a_warm_program_runs_until_a_header_changes) {
  use_config("[anydev]\nbackend = opencl\n[plugin opencl]\nenabled = yes\n");
  setenv("OCL_ICD_VENDORS", format(ICD_FOLDER "/%s", drivers[_i]), 1);
  write_text("inc/answer.h", "#define ANSWER 42");
  ck_assert_int_eq(in_new_process(build_answer), 42);
  ck_assert_int_eq(in_new_process(build_answer), 42 + WAS_CACHED);
  write_text("inc/answer.h", "#define ANSWER 43");
  ck_assert_int_eq(in_new_process(build_answer), 43);
}
END_TEST

void add_tests(TCase *tests) {
  ADD_TABLE_TEST(tests, a_warm_program_runs_until_a_header_changes, drivers);
}
