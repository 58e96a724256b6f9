#include "plugins/hip/api.h"

#include "plugins/common/library.h"

anydev_status hip_fail(const struct hip_api *api, const char *call, hip_result result) {
#define ERROR(name, value, status) {#name, name, ANYDEV_ERROR_##status},
  static const struct driver_error errors[] = {HIP_ERRORS(ERROR){.status = ANYDEV_ERROR_BACKEND}};
  anydev_status status = driver_error_find(errors, (int)result)->status;
  return fail(status, "%s failed with %s (%u)", call, api->hipGetErrorName(result), result);
}

static anydev_status load_from(const char *name, struct hip_api *api) {
#define REQUIRED(result, name, parameters) {#name, offsetof(struct hip_api, name), true},
  static const struct symbol symbols[] = {HIP_FUNCTIONS(REQUIRED)};
  return library_load(name, "HIP runtime", symbols, COUNT_OF(symbols), api);
}

// Two versions cannot share a process, so one that the application has loaded comes first.
static anydev_status load_any(struct hip_api *api) {
  static const char *const names[] = {"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5",
                                      "/opt/rocm/lib/libamdhip64.so"};
  for (size_t i = 0; i < COUNT_OF(names); i++) {
    if (os_library_if_loaded(names[i])) return load_from(names[i], api);
  }
  anydev_status status = ANYDEV_ERROR_NO_DEVICE;
  for (size_t i = 0; i < COUNT_OF(names) && status == ANYDEV_ERROR_NO_DEVICE; i++) {
    status = load_from(names[i], api);
  }
  if (status != ANYDEV_ERROR_NO_DEVICE) return status;
  return fail(status, "no HIP runtime: there is no libamdhip64 of ROCm 5, 6 or 7");
}

anydev_status hip_api_start(const anydev_plugin_host *host, struct hip_api *api) {
  const char *name = config_file_name(host, "loader", NULL);
  TRY(name ? load_from(name, api) : load_any(api));
  return hip_check(api, "hipInit", api->hipInit(0));
}
