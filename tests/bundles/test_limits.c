// Source that the compiler cannot finish. Each is a failed build that names the cause.
#include <sys/resource.h>
#include <sys/stat.h>

#include "formats/request.h"
#include "support/harness.h"

static anydev_status build(const char *source) {
  anydev_program *program;
  anydev_status status = anydev_program_create(device_named("cpu:0"), ANYDEV_FORMAT_OPENCL_C,
                                               source, 0, NULL, &program);
  anydev_program_destroy(program);
  return status;
}

static const char *repeated(const char *part, size_t count) {
  size_t length = strlen(part);
  char *text = (char *)format("%*s", (int)(length * count), "");
  for (size_t i = 0; i < length * count; i++) {
    text[i] = part[i % length];
  }
  return text;
}

// A table of 8 to the power of 12 numbers.
static const char *endless_source(void) {
  const char *source = "#define T0 1,\n";
  for (int i = 1; i <= 12; i++) {
    source = format("%s#define T%d %s\n", source, i, repeated(format("T%d ", i - 1), 8));
  }
  return format("%sconstant int table[] = {T12};\n", source);
}

TEST(the_size_limit_is_exact) {
  const char *source = format("%-*s", COMPILER_MAX_SOURCE_BYTES, "kernel void test() {}");
  ASSERT_OK(build(source));
  ASSERT_ERROR(build(format("%s ", source)), BUILD, "larger than the limit of 8 MiB");
}

TEST(includes_count_towards_the_size) {
  const char *header = write_text("large.h", repeated(" ", COMPILER_MAX_SOURCE_BYTES));
  ASSERT_ERROR(build(format("#include \"%s\"\n", header)), BUILD, "large.h, the source is larger");
}

TEST(a_build_has_a_deadline) {
  use_config("[anydev]\ncompile_timeout_ms = 200\n");
  ASSERT_ERROR(build(endless_source()), BUILD, "timed out after 200 ms (compile_timeout_ms)");
}

TEST(a_compiler_that_does_not_keep_its_deadline_is_killed) {
  ck_assert(chmod(write_text("stuck", "#!/bin/sh\nexec sleep 600\n"), 0700) == 0);
  use_config("[anydev]\ncompiler = stuck\ncompile_timeout_ms = 1\n");
  ASSERT_ERROR(build("kernel void test() {}"), BUILD, "stuck timed out after 1 ms");
}

TEST(a_build_has_a_memory_cap) {
  use_config("[anydev]\ncompile_memory_mib = 48\n");
  ASSERT_ERROR(build(endless_source()), BUILD, "its limit is 48 MiB (compile_memory_mib)");
  ASSERT_OK(build("kernel void test() {}"));
}

static const char *negations(size_t count) {
  return format("kernel void test(global int *x) { *x = %s*x; }", repeated("~", count));
}

TEST(deep_nesting_is_named) {
  ASSERT_ERROR(build(negations(1000000)), BUILD,
               "nests so deeply that the compiler ran out of stack");
}

TEST(the_applications_stack_limit_does_not_bind_the_compiler) {
  struct rlimit limit;
  ck_assert(getrlimit(RLIMIT_STACK, &limit) == 0);
  limit.rlim_cur = 512 << 10;
  ck_assert(setrlimit(RLIMIT_STACK, &limit) == 0);
  ASSERT_OK(build(negations(1000)));
}

TEST(an_error_after_many_warnings_is_still_shown) {
  ASSERT_ERROR(build(format("%s#error the cause\n", repeated("#warning noise\n", 2000))), BUILD,
               "<source>:2001:2: error: the cause");
  ASSERT_CONTAINS(anydev_last_error(), "<source>:1:2: warning: noise");
  ck_assert_uint_lt(strlen(anydev_last_error()), 2 * (size_t)COMPILER_MAX_LOG_BYTES);
}
