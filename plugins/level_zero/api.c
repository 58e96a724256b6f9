#include "plugins/level_zero/api.h"

#include "plugins/common/library.h"

#define ERROR(name, status) \
  { #name, ZE_RESULT_ERROR_##name, ANYDEV_ERROR_##status }

static const struct driver_error errors[] = {
    ERROR(DEVICE_LOST, DEVICE_LOST),
    ERROR(DEVICE_REQUIRES_RESET, DEVICE_LOST),
    ERROR(OUT_OF_HOST_MEMORY, OUT_OF_MEMORY),
    ERROR(OUT_OF_DEVICE_MEMORY, OUT_OF_MEMORY),
    ERROR(UNSUPPORTED_SIZE, TOO_LARGE),
    ERROR(UNSUPPORTED_FEATURE, UNSUPPORTED),
    ERROR(UNSUPPORTED_IMAGE_FORMAT, UNSUPPORTED),
    ERROR(MODULE_BUILD_FAILURE, BUILD),
    ERROR(MODULE_LINK_FAILURE, BUILD),
    ERROR(INVALID_MODULE_UNLINKED, BUILD),
    ERROR(INVALID_NATIVE_BINARY, BUILD),
    ERROR(INVALID_ARGUMENT, INVALID_ARGUMENT),
    ERROR(INVALID_GLOBAL_WIDTH_DIMENSION, INVALID_ARGUMENT),
    ERROR(INVALID_GROUP_SIZE_DIMENSION, INVALID_ARGUMENT),
    ERROR(INVALID_KERNEL_ARGUMENT_SIZE, INVALID_ARGUMENT),
    ERROR(INSUFFICIENT_PERMISSIONS, BACKEND),
    ERROR(INVALID_ENUMERATION, BACKEND),
    ERROR(INVALID_NULL_HANDLE, BACKEND),
    ERROR(UNINITIALIZED, BACKEND),
    ERROR(UNKNOWN, BACKEND),
    {.status = ANYDEV_ERROR_BACKEND},
};

anydev_status ze_fail(const char *call, ze_result_t result) {
  const struct driver_error *known = driver_error_find(errors, (int)result);
  if (known->name)
    return fail(known->status, "%s failed with ZE_RESULT_ERROR_%s", call, known->name);
  return fail(known->status, "%s failed with result 0x%x", call, (unsigned)result);
}

anydev_status ze_api_load(const anydev_plugin_host *host, struct ze_api *api) {
#define REQUIRED(name) {#name, offsetof(struct ze_api, name), true},
#define OPTIONAL(name) {#name, offsetof(struct ze_api, name), false},
  static const struct symbol symbols[] = {
      ZE_REQUIRED_FUNCTIONS(REQUIRED) ZE_OPTIONAL_FUNCTIONS(OPTIONAL) ZE_LATER_FUNCTIONS(OPTIONAL)};
  return library_load(config_file_name(host, "loader", "libze_loader.so.1"),
                      "Level Zero loader (Debian's is libze1)", symbols, COUNT_OF(symbols), api);
}
