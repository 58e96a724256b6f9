#include "support.h"

#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

struct raw_driver raw;

void load_function(void *library, const char *name, void *pointer) {
  void *function = dlsym(library, name);
  ck_assert_msg(function, "%s is missing", name);
  memcpy(pointer, &function, sizeof function);
}

void load_raw_driver(const char *library) {
  void *driver = dlopen(library, RTLD_NOW);
  ck_assert_msg(driver, "%s", dlerror());
#define LOAD_RAW(name, parameters) load_function(driver, #name, &raw.name);
  CUDA_FUNCTIONS(LOAD_RAW)
}

void *open_toolkit_library(const char *name) {
  static const char *const versions[] = {"13", "12", "11.2", "11"};
  void *library = NULL;
  for (size_t i = 0; !library && i < 2 * COUNT_OF(versions); i++) {
    const char *folder = i % 2 ? "/usr/local/cuda/lib64/" : "";
    library = dlopen(format("%slib%s.so.%s", folder, name, versions[i / 2]), RTLD_NOW);
  }
  ck_assert_msg(library, "lib%s is not installed", name);
  return library;
}

static const char *fetch(nvrtc_program program, cu_result (*get_size)(nvrtc_program, size_t *),
                         cu_result (*get)(nvrtc_program, char *), size_t *size) {
  ASSERT_CUDA(get_size(program, size));
  char *output = (char *)format("%*s", (int)*size, "");
  ASSERT_CUDA(get(program, output));
  return output;
}

struct compiled compile_with_nvrtc(const char *source, int capability) {
  struct {
    NVRTC_FUNCTIONS(DECLARE_POINTER)
  } nvrtc;
  const char *chosen = getenv("TEST_NVRTC");
  void *library = chosen ? dlopen(chosen, RTLD_NOW) : open_toolkit_library("nvrtc");
  ck_assert(library);
#define LOAD_NVRTC(name, parameters) load_function(library, #name, &nvrtc.name);
  NVRTC_FUNCTIONS(LOAD_NVRTC)
  nvrtc_program program;
  const char *options[] = {format("-arch=sm_%d", capability), "--std=c++17"};
  ASSERT_CUDA(nvrtc.nvrtcCreateProgram(&program, source, "test.cu", 0, NULL, NULL));
  ASSERT_CUDA(nvrtc.nvrtcCompileProgram(program, COUNT_OF(options), options));
  struct compiled result;
  result.ptx = fetch(program, nvrtc.nvrtcGetPTXSize, nvrtc.nvrtcGetPTX, &result.ptx_size);
  result.cubin = fetch(program, nvrtc.nvrtcGetCUBINSize, nvrtc.nvrtcGetCUBIN, &result.cubin_size);
  nvrtc.nvrtcDestroyProgram(&program);
  return result;
}

anydev_status status_of_alloc_in_child(anydev_device *device) {
  pid_t child = fork();
  void *memory;
  if (child == 0) _exit((int)anydev_alloc(device, ANYDEV_MEMORY_DEVICE, 4, &memory));
  int status;
  ck_assert(waitpid(child, &status, 0) == child && WIFEXITED(status));
  return (anydev_status)WEXITSTATUS(status);
}

anydev_native_device native_of(anydev_device *device) {
  anydev_native_device native = {.struct_size = sizeof native};
  ASSERT_OK(anydev_device_get_native(device, &native));
  return native;
}

cu_context current_context(void) {
  cu_context context;
  ASSERT_CUDA(raw.cuCtxGetCurrent(&context));
  return context;
}

anydev_program *build(anydev_device *device, anydev_format format, const void *data, size_t size,
                      const char *options) {
  // Handles that a test does not destroy stay reachable, so that only real leaks are reported.
  static anydev_program *programs[64];
  static size_t count;
  ck_assert(count < COUNT_OF(programs));
  ASSERT_OK(anydev_program_create(device, format, data, size, options, &programs[count]));
  return programs[count++];
}

anydev_kernel *kernel_of(anydev_program *program, const char *name) {
  anydev_kernel *kernel;
  ASSERT_OK(anydev_kernel_get(program, name, &kernel));
  return kernel;
}
