#include "cuda/api.h"

#include "common/library.h"

#define ERROR(name, value, status) {name, ANYDEV_ERROR_##status},

static const struct {
  cu_result result;
  anydev_status status;
} errors[] = {CUDA_ERRORS(ERROR)};

anydev_status cuda_status_of(cu_result result) {
  for (size_t i = 0; i < COUNT_OF(errors); i++) {
    if (errors[i].result == result) return errors[i].status;
  }
  return result == CUDA_SUCCESS ? ANYDEV_OK : ANYDEV_ERROR_BACKEND;
}

const char *cuda_name_of(const struct cuda_api *api, cu_result result) {
  const char *name = NULL;
  return api->cuGetErrorName(result, &name) == CUDA_SUCCESS && name ? name : "an error";
}

anydev_status cuda_fail(const struct cuda_api *api, const char *call, cu_result result) {
  return fail(cuda_status_of(result), "%s failed with %s (%u)", call, cuda_name_of(api, result),
              result);
}

anydev_status cuda_api_load(const anydev_plugin_host *host, struct cuda_api *api) {
#define REQUIRED(name, parameters) {#name, offsetof(struct cuda_api, name), true},
#define OPTIONAL(name, parameters) {#name, offsetof(struct cuda_api, name), false},
  static const struct symbol symbols[] = {CUDA_FUNCTIONS(REQUIRED)
                                              CUDA_OPTIONAL_FUNCTIONS(OPTIONAL)};
  TRY(library_load(config_file_name(host, "loader", "libcuda.so.1"), "NVIDIA driver", symbols,
                   COUNT_OF(symbols), api));
  return ASK(api, cuInit, 0);
}
