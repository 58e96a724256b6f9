#include "plugins/cuda/api.h"

#include "base/os/process.h"
#include "plugins/common/library.h"

anydev_status cuda_status_of(cu_result result) {
#define ERROR(name, value, status) {#name, name, ANYDEV_ERROR_##status},
  static const struct driver_error errors[] = {CUDA_ERRORS(ERROR){.status = ANYDEV_ERROR_BACKEND}};
  return result == CUDA_SUCCESS ? ANYDEV_OK : driver_error_find(errors, (int)result)->status;
}

const char *cuda_name_of(const struct cuda_api *api, cu_result result) {
  const char *name = NULL;
  return api->cuGetErrorName(result, &name) == CUDA_SUCCESS && name ? name : "an error";
}

anydev_status cuda_fail(const struct cuda_api *api, const char *call, cu_result result) {
  return fail(cuda_status_of(result), "%s failed with %s (%u)", call, cuda_name_of(api, result),
              result);
}

static anydev_status fail_forked(void) {
  return fail(ANYDEV_ERROR_FORKED,
              "CUDA was started before this process was forked, and cannot be used here; fork "
              "before anything uses CUDA, NVRTC or NVIDIA's OpenCL, or exec");
}

// The driver does not survive a fork once it has been initialised, even if only to list devices.
// Others start it too, as NVRTC does to compile. The only sign of that is NOT_INITIALIZED from a
// driver that was there before we opened it.
anydev_status cuda_api_start(const anydev_plugin_host *host, struct cuda_api *api) {
#define REQUIRED(name, parameters) {#name, offsetof(struct cuda_api, name), true},
#define OPTIONAL(name, parameters) {#name, offsetof(struct cuda_api, name), false},
  static const struct symbol symbols[] = {CUDA_FUNCTIONS(REQUIRED)
                                              CUDA_OPTIONAL_FUNCTIONS(OPTIONAL)};
  static _Atomic unsigned loaded_in, started_in; // neither publishes anything
  if (started_in && started_in != os_process_id()) return fail_forked();
  const char *name = config_file_name(host, "loader", "libcuda.so.1");
  if (!os_library_if_loaded(name)) loaded_in = os_process_id();
  TRY(library_load(name, "NVIDIA driver", symbols, COUNT_OF(symbols), api));
  cu_result result = api->cuInit(0);
  if (result == CUDA_ERROR_NOT_INITIALIZED && loaded_in != os_process_id()) return fail_forked();
  if (result == CUDA_SUCCESS) started_in = os_process_id();
  return cuda_check(api, "cuInit", result);
}
