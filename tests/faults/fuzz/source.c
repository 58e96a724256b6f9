// OpenCL C and its build options, through the front end and the kernel cache's search for includes.
// The cache must look at every file that the front end does, or refuse to cache: a file that it
// missed could change, and leave a stale program in use.
//
// An input is source, perhaps followed by "\n//options " and the options. It sees only headers/.
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/program/cache/includes.h"
#include "fuzz.h"
#include "plugins/common/clc/clc.h"
#include "plugins/common/clc/cuda.h"

// ---- Files

enum { MAX_FILES = 64 };

struct files {
  size_t count;
  ino_t numbers[MAX_FILES];
};

static struct files *seen;

static bool has_file(const struct files *files, ino_t number) {
  for (size_t i = 0; i < files->count; i++) {
    if (files->numbers[i] == number) return true;
  }
  return false;
}

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap chooses these names
int __real_stat(const char *path, struct stat *status);
int __wrap_stat(const char *path, struct stat *status);

// Both readers examine a file before they open it.
int __wrap_stat(const char *path, struct stat *status) {
  if (!seen) return __real_stat(path, status);
  if (path[0] == '/' || strstr(path, "..")) {
    errno = ENOENT;
    return -1;
  }
  if (__real_stat(path, status) != 0) return -1;
  if (S_ISREG(status->st_mode) && !has_file(seen, status->st_ino)) {
    REQUIRE(seen->count < MAX_FILES);
    seen->numbers[seen->count++] = status->st_ino;
  }
  return 0;
}
// NOLINTEND(bugprone-reserved-identifier)

// ---- The front end

static void check_status(anydev_status status) {
  REQUIRE(status == ANYDEV_OK || (status == ANYDEV_ERROR_BUILD && fuzz_failure[0]));
}

static void check_program(struct clc *clc, void *context) {
  (void)context;
  for (struct token *token = clc->first; token->kind != TOKEN_END; token++) {
    REQUIRE(!token->partner || token->partner->partner == token);
  }
  clc_split_at_barriers(clc);
  for (const struct clc_function *kernel = clc->functions; kernel; kernel = kernel->next) {
    bool has_barrier = kernel->is_kernel && token_has(kernel->name, NAME_HAS_BARRIER);
    REQUIRE(kernel->is_split + (kernel->obstacle != NULL) == has_barrier);
  }
  struct buffer text = {0};
  clc_print_program(clc, "", &text);
  REQUIRE(strlen(buffer_text(&text)) == text.size);
  buffer_free(&text);
}

static void check_kernel(const struct clc_cuda_kernel *kernel) {
  REQUIRE(kernel->name[0] && strstr(kernel->symbol, kernel->name));
  for (int i = 1; i < 3; i++) {
    REQUIRE(!kernel->required_group[i] == !kernel->required_group[0]);
  }
  for (size_t i = 0; i < kernel->param_count; i++) {
    fuzz_touch(kernel->params[i].type_name);
  }
}

static void translate(const char *source, const char *options, bool is_for_cuda) {
  fuzz_stand_in_for_core();
  struct clc_cuda_program program = {0};
  check_status(is_for_cuda ? clc_translate_for_cuda(source, options, &program)
                           : clc_run(CLC_FOR_CPU, source, options, check_program, NULL));
  for (size_t i = 0; i < program.kernel_count; i++) {
    check_kernel(&program.kernels[i]);
  }
  clc_cuda_program_free(&program);
}

// ---- The cache

static bool is_cached(const char *text, const char *options) {
  anydev_plugin_source source = {sizeof source, ANYDEV_FORMAT_OPENCL_C, text, strlen(text),
                                 options};
  struct buffer inputs = {NULL, 0, 0, false};
  struct buffer file_states = {NULL, 0, 0, false};
  anydev_status status = includes_describe(&source, &inputs, &file_states);
  REQUIRE(status == ANYDEV_OK || status == ANYDEV_ERROR_UNSUPPORTED);
  free(inputs.data);
  free(file_states.data);
  return status == ANYDEV_OK;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const char mark[] = "\n//options ";
  REQUIRE(chdir(HEADER_FOLDER) == 0);
  char *source = fuzz_text(data, size);
  char *end = strstr(source, mark);
  const char *options = end ? end + strlen(mark) : "";
  if (end) *end = '\0';

  struct files compiled = {0};
  struct files keyed = {0};
  seen = &compiled;
  translate(source, options, size % 2);
  seen = &keyed;
  bool has_key = is_cached(source, options);
  seen = NULL;
  for (size_t i = 0; has_key && i < compiled.count; i++) {
    REQUIRE(has_file(&keyed, compiled.numbers[i]));
  }
  free(source);
  return 0;
}
