// The driver's functions, taken from libcuda at run time, and what their results mean.
#pragma once

#include "plugins/common/host.h"
#include "plugins/cuda/declarations.h"

#define DEFINE_ERROR(name, value, status) name = (value),
#define DEFINE_CONSTANT(name, value) name = (value),
enum { CUDA_ERRORS(DEFINE_ERROR) CUDA_CONSTANTS(DEFINE_CONSTANT) };
#undef DEFINE_ERROR
#undef DEFINE_CONSTANT

struct CUDA_KERNEL_NODE_PARAMS_st {
  CUDA_GRID_FIELDS(CUDA_DEFINE_FIELD)
};

struct CUDA_MEMCPY3D_st {
  CUDA_COPY_FIELDS(CUDA_DEFINE_FIELD)
};

struct CUDA_MEMSET_NODE_PARAMS_st {
  CUDA_FILL_FIELDS(CUDA_DEFINE_FIELD)
};

struct CUgraphEdgeData_st {
  CUDA_EDGE_FIELDS(CUDA_DEFINE_FIELD)
};

// NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator
#define DECLARE_POINTER(name, parameters) cu_result(*name) parameters;

struct cuda_api {
  CUDA_FUNCTIONS(DECLARE_POINTER)
  CUDA_OPTIONAL_FUNCTIONS(DECLARE_POINTER)
};

// Opens the driver that the config names, for good, and initialises it.
anydev_status cuda_api_start(const anydev_plugin_host *host, struct cuda_api *api);

anydev_status cuda_status_of(cu_result result);
const char *cuda_name_of(const struct cuda_api *api, cu_result result);

// Fails with the status that suits a result, naming the call and the result.
anydev_status cuda_fail(const struct cuda_api *api, const char *call, cu_result result);

static inline anydev_status cuda_check(const struct cuda_api *api, const char *call,
                                       cu_result result) {
  return result == CUDA_SUCCESS ? ANYDEV_OK : cuda_fail(api, call, result);
}

static inline cu_address address_of(const void *pointer) {
  return (uintptr_t)pointer;
}

// Also for a number that the driver takes in the place of a pointer.
static inline void *pointer_to(cu_address address) {
  return (void *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr)
}
