// Compiles the translation of every kernel file with the real NVRTC, which needs no GPU.
#include <glob.h>
#include <stdarg.h>
#include <stdio.h>

#include "plugins/common/clc/cuda.h"
#include "plugins/common/library.h"
#include "support/harness.h"

static struct nvrtc {
  int (*create)(void **program, const char *source, const char *name, int header_count, void *,
                void *);
  int (*compile)(void *program, int option_count, const char *const *options);
  int (*log_size)(void *program, size_t *size);
  int (*log)(void *program, char *text);
  int (*destroy)(void **program);
} nvrtc;

static glob_t files;

static anydev_status print_failure(anydev_status status, const char *pattern, ...) {
  va_list arguments;
  va_start(arguments, pattern);
  vfprintf(stderr, pattern, arguments);
  va_end(arguments);
  return status;
}

static void no_watch(const char *path) {
  (void)path;
}

START_TEST(nvrtc_compiles_the_translation) {
  static const anydev_plugin_host host = {.fail = print_failure, .watch = no_watch};
  static const struct symbol symbols[] = {
      {"nvrtcCreateProgram", offsetof(struct nvrtc, create), true},
      {"nvrtcCompileProgram", offsetof(struct nvrtc, compile), true},
      {"nvrtcGetProgramLogSize", offsetof(struct nvrtc, log_size), true},
      {"nvrtcGetProgramLog", offsetof(struct nvrtc, log), true},
      {"nvrtcDestroyProgram", offsetof(struct nvrtc, destroy), true},
  };
  static const char *const options[] = {"--std=c++20", "-default-device", "-arch=sm_80", "-w"};
  core = &host;
  ASSERT_OK(library_load(LANGUAGE_NVRTC, "NVRTC", symbols, COUNT_OF(symbols), &nvrtc));
  struct clc_cuda_program translation = {0};
  ASSERT_OK(clc_translate_for_cuda(read_file(files.gl_pathv[_i], NULL),
                                   "-I \"" SOURCE_FOLDER "/tests/corpus/kernels\"", &translation));
  ck_assert_uint_gt(translation.kernel_count, 0);
  void *program;
  size_t size;
  ck_assert(!nvrtc.create(&program, translation.text.data, "translation", 0, NULL, NULL));
  int result = nvrtc.compile(program, COUNT_OF(options), options);
  ck_assert(!nvrtc.log_size(program, &size));
  char *log = (char *)format("%*s", (int)size, "");
  nvrtc.log(program, log);
  nvrtc.destroy(&program);
  clc_cuda_program_free(&translation);
  ck_assert_msg(result == 0, "%s: %.1500s", files.gl_pathv[_i], log);
}
END_TEST

void add_tests(TCase *tests) {
  if (glob(SOURCE_FOLDER "/tests/corpus/kernels/*.cl", 0, NULL, &files) ||
      glob(SOURCE_FOLDER "/tests/language/*.cl", GLOB_APPEND, NULL, &files)) {
    abort();
  }
  tcase_add_loop_test(tests, nvrtc_compiles_the_translation, 0, (int)files.gl_pathc);
}
