// What the CUDA tests share: NVIDIA's libraries, used directly as another client would use them.
#pragma once

#include "plugins/cuda/api.h"
#undef fail // libcheck has its own
#include "support/harness.h"

#define ASSERT_CUDA(call) ck_assert_uint_eq(call, CUDA_SUCCESS)
#define ARGS(...) \
  (anydev_arg[]){__VA_ARGS__}, sizeof((anydev_arg[]){__VA_ARGS__}) / sizeof(anydev_arg)
#define UINT(value) anydev_arg_make(ANYDEV_ARG_VALUE, 4, &(uint32_t){(uint32_t)(value)})
#define RANGE(global, local) (&(anydev_range){1, {global}, {local}})

struct raw_driver {
  CUDA_FUNCTIONS(DECLARE_POINTER)
};

extern struct raw_driver raw;

void load_raw_driver(const char *library);

// Opens the newest version of one of the toolkit's libraries, such as "nvrtc".
void *open_toolkit_library(const char *name);

// Stores a symbol in the function pointer at `pointer`.
void load_function(void *library, const char *name, void *pointer);

struct compiled {
  const char *ptx, *cubin;
  size_t ptx_size, cubin_size;
};

// With NVRTC itself, or the one that TEST_NVRTC names, for a compute capability such as 90. The
// result lasts for the rest of the test.
struct compiled compile_with_nvrtc(const char *source, int capability);

anydev_status status_of_alloc_in_child(anydev_device *device);
anydev_native_device native_of(anydev_device *device);
cu_context current_context(void);
anydev_program *build(anydev_device *device, anydev_format format, const void *data, size_t size,
                      const char *options);
anydev_kernel *kernel_of(anydev_program *program, const char *name);
