#include "cache/rig.h"

#include <dlfcn.h>
#include <glob.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

struct stub_control *stub;

static void install_stub(void) {
  ck_assert(chdir(scratch_path("")) == 0);
  stub = mmap(NULL, sizeof *stub, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  ck_assert(stub != MAP_FAILED);
  stub->binary_size = 100;
  size_t size;
  const char *library = read_file(STUB_PLUGIN, &size);
  struct stub_control **control =
      dlsym(dlopen(write_bytes("stub.so", library, size), RTLD_NOW), "stub_control");
  if (!control) abort();
  *control = stub;
}

void use_stub(const char *config) {
  if (!stub) install_stub();
  use_config(format("[plugin stub]\npath = stub.so\n%s\n", config));
}

enum outcome build_as(anydev_format kind, const char *source, const char *options) {
  anydev_device *device = device_named("stub");
  int builds = stub->builds;
  anydev_program *program;
  ASSERT_ERROR(anydev_device_count(NULL), INVALID_ARGUMENT, "");
  const char *earlier_error = format("%s", anydev_last_error());
  ASSERT_OK(anydev_program_create(device, kind, source, strlen(source), options, &program));
  ck_assert_str_eq(anydev_last_error(), earlier_error);
  ASSERT_OK(anydev_program_destroy(program));
  return stub->builds == builds ? LOADED : COMPILED;
}

enum outcome build(const char *source, const char *options) {
  return build_as(ANYDEV_FORMAT_OPENCL_C, source, options);
}

int build_sample(void) {
  return (int)build("sample", NULL);
}

int build_and_run(const char *source, const char *options) {
  anydev_device *device = anydev_default_device();
  anydev_queue *queue = anydev_default_queue(device);
  anydev_program *program;
  anydev_kernel *kernel;
  ASSERT_OK(anydev_program_create(device, ANYDEV_FORMAT_OPENCL_C, source, 0, options, &program));
  ASSERT_OK(anydev_kernel_get(program, "test", &kernel));
  int *out = allocate(device, ANYDEV_MEMORY_SHARED, sizeof *out);
  anydev_range range = anydev_range_1d(1);
  int64_t too_wide = 0;
  anydev_arg args[] = {ANYDEV_PTR(out), ANYDEV_VALUE(too_wide)};
  ASSERT_ERROR(anydev_launch(queue, kernel, &range, args, 2), INVALID_ARGUMENT, "takes 4 (int)");
  args[1].size = sizeof(int);
  ASSERT_OK(anydev_launch(queue, kernel, &range, args, 2));
  ASSERT_OK(anydev_queue_sync(queue));
  ASSERT_OK(anydev_program_destroy(program));
  return *out;
}

pid_t start_process(int (*function)(void)) {
  pid_t process = fork();
  if (process == 0) _exit(function());
  ck_assert(process > 0);
  return process;
}

int finish_process(pid_t process) {
  int status;
  ck_assert(waitpid(process, &status, 0) == process);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

int in_new_process(int (*function)(void)) {
  return finish_process(start_process(function));
}

const char *kernels_folder(void) {
  return scratch_path(".cache/anydev/kernels");
}

static int find_files(const char **first) {
  glob_t found = {0};
  glob(format("%s/{*,.[!.]*}", kernels_folder()), GLOB_BRACE, NULL, &found);
  int count = (int)found.gl_pathc;
  *first = format("%s", count ? found.gl_pathv[0] : "");
  globfree(&found);
  return count;
}

int count_files(void) {
  const char *first;
  return find_files(&first);
}

const char *only_file(void) {
  const char *first;
  ck_assert_int_eq(find_files(&first), 1);
  return first;
}

anydev_cache_info cache_info(void) {
  anydev_cache_info info = {.struct_size = sizeof info};
  ASSERT_OK(anydev_cache_get_info(&info));
  return info;
}

static void append_message(anydev_log_level level, const char *message, void *text) {
  (void)level;
  *(const char **)text = format("%s%s\n", *(const char **)text, message);
}

const char *log_text(void) {
  static const char *text;
  if (text) return text;
  text = "";
  ASSERT_OK(anydev_log_add(ANYDEV_LOG_INFO, append_message, (void *)&text));
  return text;
}
