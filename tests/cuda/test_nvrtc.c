// Builds with the real NVRTC, or the one that TEST_NVRTC names, loaded into the fake driver. No
// kernel runs.
#include <sys/wait.h>
#include <unistd.h>

#include "on_fake.h"

static const char source[] =
    "struct pair { double x; char tag; };\n"
    "extern \"C\" __global__ void plain(int *out) { *out = VALUE; }\n"
    "__global__ void scale(float *out, pair by) { *out *= by.x; }\n"
    "namespace a::b { __global__ void nested() {} }\n"
    "template <int N> __global__ void only(int *out) { *out = N; }\n"
    "template __global__ void only<3>(int *);\n";

static anydev_device *card(void) {
  return device_named("cuda:0");
}

static bool takes_cuda_c(anydev_device *device) {
  return anydev_device_get_info(device)->formats & ANYDEV_FORMAT_BIT(ANYDEV_FORMAT_CUDA_C);
}

static anydev_status launch(anydev_kernel *kernel, const anydev_arg *args, size_t count) {
  return anydev_launch(anydev_default_queue(card()), kernel, RANGE(1, 0), args, count);
}

static const char *compiler_key(void) {
  return getenv("TEST_NVRTC") ? format("compiler = %s", getenv("TEST_NVRTC")) : "";
}

static void start(void) {
  use_fake_driver(compiler_key());
}

static anydev_program *build_source(const char *options) {
  return build(card(), ANYDEV_FORMAT_CUDA_C, source, 0, options);
}

static void expect_checked_kernels(anydev_program *program, bool is_from_cubin) {
  char pair[16] = "";
  ASSERT_OK(launch(kernel_of(program, "plain"), ARGS(ANYDEV_PTR(NULL))));
  ASSERT_OK(launch(kernel_of(program, "only"), ARGS(ANYDEV_PTR(NULL))));
  ASSERT_OK(launch(kernel_of(program, "a::b::nested"), NULL, 0));
  ASSERT_OK(launch(kernel_of(program, "scale"), ARGS(ANYDEV_PTR(NULL), ANYDEV_VALUE(pair))));
  ck_assert_str_eq(last_launch.symbol, "_Z5scalePf4pair");
  ck_assert(last_launch.is_from_cubin == is_from_cubin);
  ASSERT_ERROR(launch(kernel_of(program, "scale"), ARGS(ANYDEV_PTR(NULL), UINT(0))),
               INVALID_ARGUMENT, "argument 1 is 4 bytes, the kernel takes 16");
}

TEST(kernels_are_found_by_their_names_in_the_source) {
  expect_checked_kernels(build_source("-D VALUE=\"1 + 2\"  --use_fast_math"), true);
}

TEST(errors_come_with_the_log) {
  anydev_program *program;
  ASSERT_ERROR(anydev_program_create(card(), ANYDEV_FORMAT_CUDA_C, source, 0, NULL, &program),
               BUILD, "(2): error: identifier \"VALUE\"");
  ASSERT_ERROR(anydev_program_create(card(), ANYDEV_FORMAT_CUDA_C, source, 0, "--bogus", &program),
               BUILD, "--bogus");
}

TEST(a_card_newer_than_the_compiler_gets_ptx) {
  driver->capability = 990;
  expect_checked_kernels(build_source("-DVALUE=1"), false);
}

LOOP_TEST(a_compiler_that_does_not_suit_is_passed_over, 2) {
  use_fake_driver("");
  setenv("ANYDEV_PROBE", "inline", 1); // where the fake driver has been told what to be
  if (_i) driver->driver_version = 10020;
  if (!_i) driver->capability = 20;
  ck_assert(!takes_cuda_c(card()));
}

TEST(a_saved_program_needs_no_compiler_and_falls_back_to_ptx) {
  use_fake_driver(format("%s\n[plugin bare]\npath = %s\nloader = %s\ncompiler = none",
                         compiler_key(), CUDA_PLUGIN, FAKE_DRIVER));
  const void *binary;
  size_t size;
  ASSERT_OK(anydev_program_get_binary(build_source("-DVALUE=1"), &binary, &size));
  anydev_device *bare = device_named("bare:0");
  ck_assert(!takes_cuda_c(bare));
  kernel_of(build(bare, ANYDEV_FORMAT_NATIVE, binary, size, NULL), "scale");
  expect_checked_kernels(build(card(), ANYDEV_FORMAT_NATIVE, binary, size, NULL), true);
  driver->refuses_cubins = true;
  expect_checked_kernels(build(card(), ANYDEV_FORMAT_NATIVE, binary, size, NULL), false);
}

TEST(a_cubin_gives_its_kernels_unless_it_is_truncated) {
  struct compiled code = compile_with_nvrtc(format("#define VALUE 1\n%s", source), 86);
  anydev_program *program = build(card(), ANYDEV_FORMAT_NATIVE, code.cubin, code.cubin_size, NULL);
  expect_checked_kernels(program, true);
  ASSERT_ERROR(launch(kernel_of(program, "scale"), ARGS(ANYDEV_PTR(NULL))), INVALID_ARGUMENT,
               "takes 2 arguments, not 1");
  ASSERT_ERROR(launch(kernel_of(program, "a::b::nested"), ARGS(UINT(0))), INVALID_ARGUMENT,
               "takes 0 arguments, not 1");
  for (size_t size = 4; size < code.cubin_size; size += 61) {
    ASSERT_ERROR(
        anydev_program_create(card(), ANYDEV_FORMAT_NATIVE, code.cubin, size, NULL, &program),
        BUILD, "truncated");
  }
  driver->refuses_cubins = true;
  ASSERT_ERROR(anydev_program_create(card(), ANYDEV_FORMAT_NATIVE, code.cubin, code.cubin_size,
                                     NULL, &program),
               BUILD, "CUDA_ERROR_NO_BINARY_FOR_GPU");
}

static const char *const quoted_folders[] = {"-I \"%s\"", "-I\"%s\"", "\"-I%s\"", "\"-I\" \"%s\""};

TABLE_TEST(a_quoted_folder_may_have_spaces, quoted_folders) {
  write_text("my headers/value.h", "#define VALUE 1\n");
  const char *options = format(quoted_folders[_i], scratch_path("my headers"));
  build(card(), ANYDEV_FORMAT_CUDA_C, format("#include \"value.h\"\n%s", source), 0, options);
}

// Recent releases start the driver, for their cache.
TEST(a_child_is_forked_exactly_if_its_parents_nvrtc_started_the_driver) {
  anydev_device *device = card();
  compile_with_nvrtc("__global__ void nothing() {}", 86);
  ck_assert_int_eq(status_of_alloc_in_child(device),
                   driver->starter ? ANYDEV_ERROR_FORKED : ANYDEV_OK);
}

static void note_hit(anydev_log_level level, const char *message, void *was_hit) {
  (void)level;
  if (strstr(message, "found the program in the cache")) *(bool *)was_hit = true;
}

// The two cards differ in nothing that the core sees, so only the plugin can tell them apart.
LOOP_TEST(the_cache_serves_only_a_card_of_the_same_capability, 2) {
  setenv("ANYDEV_CACHE_DIR", scratch_path("cache"), 1);
  pid_t child = fork();
  if (child == 0) {
    build_source("-DVALUE=1");
    _exit(EXIT_SUCCESS);
  }
  int status;
  ck_assert(waitpid(child, &status, 0) == child && status == 0);
  static bool was_hit;
  if (_i) driver->capability = 80;
  ASSERT_OK(anydev_log_add(ANYDEV_LOG_INFO, note_hit, &was_hit));
  expect_checked_kernels(build_source("-DVALUE=1"), true);
  ck_assert(was_hit == !_i);
}

void add_tests(TCase *tests) {
  tcase_add_checked_fixture(tests, start, NULL);
}
