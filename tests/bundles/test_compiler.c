// Finding and running anydev's compiler, for a device and through anydev_compile.
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/words.h"
#include "cache/rig.h"
#include "formats/bundle.h"

static const char source[] =
    "kernel void test(global int *out, int addend) { *out = ANSWER + addend; }";

static anydev_status build_on_cpu(const char *text) {
  anydev_program *program;
  anydev_status status = anydev_program_create(device_named("cpu:0"), ANYDEV_FORMAT_OPENCL_C, text,
                                               0, "-DANSWER=1", &program);
  anydev_program_destroy(program);
  return status;
}

static anydev_bundle *bundle;

static anydev_status compile(const char *text, const char *path, const char *targets) {
  anydev_bundle_destroy(bundle);
  anydev_compile_options options = {sizeof options, path, "-DANSWER=42", targets};
  return anydev_compile(text, 0, &options, &bundle);
}

// ---- Where it is

static int takes_source(void) {
  uint32_t formats = anydev_device_get_info(device_named("stub"))->formats;
  ck_assert(formats & ANYDEV_FORMAT_BIT(ANYDEV_FORMAT_BUNDLE));
  return formats & ANYDEV_FORMAT_BIT(ANYDEV_FORMAT_OPENCL_C) ? 10 : 11;
}

TEST(the_formats_follow_the_compiler_though_the_probe_is_cached) {
  use_stub("has_targets = yes\nanonymous = yes\n[anydev]\ncompiler = link\n");
  ck_assert_int_eq(in_new_process(takes_source), 11);
  ck_assert(symlink(COMPILER, scratch_path("link")) == 0);
  ck_assert_int_eq(in_new_process(takes_source), 10);
  ck_assert(unlink(scratch_path("link")) == 0);
  log_text();
  ck_assert_int_eq(takes_source(), 11);
  ASSERT_CONTAINS(log_text(), "found stub in the probe cache");
}

static const struct {
  const char *value, *mention;
} absences[] = {
    {"none", "is set to none"},
    {"/no/such/file", "/no/such/file is not installed"},
    {"/", "is not an executable file"},
};

static int build_answer(void) {
  return build_and_run(source, "-DANSWER=42");
}

TABLE_TEST(without_it_source_is_unsupported_even_if_cached, absences) {
  ck_assert_int_eq(in_new_process(build_answer), 42);
  setenv("ANYDEV_COMPILER", absences[_i].value, 1);
  ASSERT_ERROR(compile(source, NULL, NULL), UNSUPPORTED, absences[_i].mention);
  ASSERT_ERROR(build_on_cpu(source), UNSUPPORTED, absences[_i].mention);
  ASSERT_CONTAINS(anydev_last_error(), "ANYDEV_COMPILER");
}

TEST(a_relative_path_outlasts_a_change_of_folder) {
  ck_assert(chdir(scratch_path("")) == 0 && symlink(COMPILER, "my compiler") == 0);
  setenv("ANYDEV_COMPILER", "my compiler", 1);
  ASSERT_OK(anydev_init(NULL));
  ck_assert(chdir("/") == 0);
  ck_assert_int_eq(build_answer(), 42);
}

TEST(the_cpu_plugins_old_key_draws_a_warning_and_is_not_run) {
  use_config("[plugin cpu]\ncompiler = /bin/false\n");
  log_text();
  ck_assert_int_eq(build_answer(), 42);
  ASSERT_CONTAINS(log_text(), "test.conf:2: plugin cpu has no compiler of its own");
}

static const struct {
  const char *script, *mention;
} impostors[] = {
    {"#!/bin/sh\n", "gave no answer"},
    {"#!/bin/sh\necho nonsense >&0\n", "gave no answer"},
    {"not a program", "Exec format error"},
};

TABLE_TEST(another_program_in_its_place_is_a_failed_build, impostors) {
  ck_assert(chmod(write_text("impostor", impostors[_i].script), 0700) == 0);
  use_config("[anydev]\ncompiler = impostor\n");
  ASSERT_ERROR(build_on_cpu(source), BUILD, impostors[_i].mention);
  ASSERT_CONTAINS(anydev_last_error(), "/impostor");
}

// ---- In any application

TEST(it_needs_no_environment_and_leaves_no_child) {
  ASSERT_OK(anydev_init(&(anydev_init_options){sizeof(anydev_init_options), .backend = "cpu"}));
  clearenv();
  ck_assert_int_eq(build_answer(), 42);
  ck_assert(waitpid(-1, NULL, WNOHANG) < 0 && errno == ECHILD);
}

TEST(it_is_spared_the_applications_preloaded_libraries) {
  const char *script = "#!/bin/sh\n[ -z \"$LD_PRELOAD\" ] && exec '" COMPILER "'\n";
  ck_assert(chmod(write_text("wrapper", script), 0700) == 0);
  use_config("[anydev]\ncompiler = wrapper\n");
  ASSERT_OK(anydev_init(NULL));
  setenv("LD_PRELOAD", "libm.so.6", 1);
  ASSERT_OK(build_on_cpu(source));
}

TEST(a_crash_has_a_name_even_with_sigchld_ignored) {
  signal(SIGCHLD, SIG_IGN);
  ASSERT_ERROR(build_on_cpu("#pragma clang __debug crash\n"), BUILD,
               "error: the compiler crashed with SIG");
  ck_assert_int_eq(build_answer(), 42);
}

static void *build_own_answer(void *number) {
  char options[32];
  snprintf(options, sizeof options, "-DANSWER=%d", *(int *)number);
  *(int *)number = build_and_run(source, options) == *(int *)number;
  return NULL;
}

TEST(threads_that_build_at_once_each_get_their_own_program) {
  pthread_t threads[6];
  int numbers[COUNT_OF(threads)];
  for (size_t i = 0; i < COUNT_OF(threads); i++) {
    numbers[i] = 100 + (int)i;
    ck_assert(pthread_create(&threads[i], NULL, build_own_answer, &numbers[i]) == 0);
  }
  for (size_t i = 0; i < COUNT_OF(threads); i++) {
    ck_assert(pthread_join(threads[i], NULL) == 0 && numbers[i] == 1);
  }
}

TEST(warnings_reach_the_log_with_their_line) {
  log_text();
  ASSERT_OK(build_on_cpu(format("\n#warning take care\n%s", source)));
  ASSERT_CONTAINS(log_text(), "cpu:0: the compiler warns:\n<source>:2:2: warning: take care");
}

// ---- anydev_compile

static const char *targets_in_bundle(void) {
  struct bundle opened;
  ck_assert(!bundle_open((struct slice){bundle->data, bundle->size}, &opened));
  const char *names = "";
  const char *name;
  while (bundle_next_code(&opened.records, &name, &(struct slice){0})) {
    names = format("%s%s ", names, name);
  }
  return names;
}

TEST(compiling_does_not_start_the_library_and_gives_the_same_bytes_again) {
  ASSERT_OK(anydev_compile("kernel void test() {}", 0, NULL, &bundle));
  ck_assert_str_eq(targets_in_bundle(),
                   "x86-64 x86-64-v2 x86-64-v3 x86-64-v4 arm64 ptx vulkan gfx10-3-generic "
                   "gfx11-generic gfx12-generic gfx90a gfx942 gfx950 source ");
  size_t size = bundle->size;
  const char *first = read_file(write_bytes("first", bundle->data, size), NULL);
  ASSERT_OK(compile("kernel void test() {}", NULL, "source, ptx"));
  ck_assert_str_eq(targets_in_bundle(), "ptx source ");
  anydev_bundle_destroy(bundle);
  ASSERT_OK(anydev_compile("kernel void test() {}", 0, NULL, &bundle));
  ck_assert(bundle->size == size && memcmp(bundle->data, first, size) == 0);
  ASSERT_OK(anydev_init(NULL));
}

TEST(it_reports_includes_warnings_and_errors_by_their_files) {
  const char *header = write_text("a folder/header.h", "#warning here\n");
  const char *path = scratch_path("a folder/main.cl");
  ASSERT_OK(compile("#include \"header.h\"\n#include \"header.h\"\n", path, "source"));
  ck_assert_uint_eq(bundle->include_count, 1);
  ck_assert_str_eq(bundle->includes[0], header);
  ASSERT_CONTAINS(bundle->log, "header.h:1:2: warning: here");
  ASSERT_ERROR(compile("\n\nnonsense x;", path, "source"), BUILD, "main.cl:3:1: error");
  ck_assert(!bundle);
  ASSERT_ERROR(compile(source, NULL, "x86"), BUILD, "no target \"x86\"; there are x86-64");
}

TEST(a_bundle_with_only_source_goes_through_the_compiler) {
  write_text("answer.h", "#define VALUE ANSWER\n");
  ASSERT_OK(compile("#include \"answer.h\"\nkernel void test(global int *out) { *out = VALUE; }",
                    scratch_path("main.cl"), "source"));
  ck_assert(unlink(scratch_path("answer.h")) == 0);
  anydev_device *device = device_named("cpu:0");
  anydev_program *program;
  anydev_kernel *kernel;
  ASSERT_OK(anydev_program_create(device, ANYDEV_FORMAT_BUNDLE, bundle->data, bundle->size, NULL,
                                  &program));
  ASSERT_OK(anydev_kernel_get(program, "test", &kernel));
  int *out = allocate(device, ANYDEV_MEMORY_SHARED, sizeof *out);
  anydev_range range = anydev_range_1d(1);
  ASSERT_OK(anydev_launch(anydev_default_queue(device), kernel, &range,
                          (anydev_arg[]){ANYDEV_PTR(out)}, 1));
  ASSERT_OK(anydev_device_sync(device));
  ck_assert_int_eq(*out, 42);
  ASSERT_OK(anydev_program_destroy(program));
}

TEST(wrong_calls_are_refused) {
  ASSERT_ERROR(anydev_compile(source, 0, NULL, NULL), INVALID_ARGUMENT, "bundle is NULL");
  ASSERT_ERROR(anydev_compile(NULL, 0, NULL, &bundle), INVALID_ARGUMENT, "source is NULL");
  ASSERT_ERROR(anydev_compile("\xef\xbb\xbf", 0, NULL, &bundle), INVALID_ARGUMENT, "is empty");
  ASSERT_ERROR(anydev_compile("k\0e\0", 4, NULL, &bundle), BUILD, "UTF-16");
  ASSERT_ERROR(anydev_compile(source, 0, &(anydev_compile_options){0}, &bundle), INVALID_ARGUMENT,
               "struct_size");
  ASSERT_OK(anydev_bundle_destroy(NULL));
}

static const char *const words[] = {"-DN=4", "a  b", "\"", "say \"a b\"",
                                    "a b\\", "\\\"", "\\", "'"};

TABLE_TEST(a_word_of_a_command_line_stays_that_word, words) {
  struct buffer text = {0};
  put_word(&text, words[_i]);
  put_word(&text, "next");
  char *rest = text.data;
  ck_assert_str_eq(cut_word(&rest), words[_i]);
  ck_assert_str_eq(cut_word(&rest), "next");
  buffer_free(&text);
}
