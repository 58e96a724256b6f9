// The runtime's functions, taken from libamdhip64 at run time, and what their results mean.
#pragma once

#include "plugins/common/host.h"
#include "plugins/hip/declarations.h"

#define HIP_DEFINE_ERROR(name, value, status) name = (value),
#define HIP_DEFINE_CONSTANT(name, value) name = (value),
enum { HIP_ERRORS(HIP_DEFINE_ERROR) HIP_CONSTANTS(HIP_DEFINE_CONSTANT) };

struct hip_properties HIP_PROPERTIES;
struct hip_pointer_info HIP_POINTER_INFO;

// NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator
#define HIP_DECLARE_POINTER(result, name, parameters) result(*name) parameters;

struct hip_api {
  HIP_FUNCTIONS(HIP_DECLARE_POINTER)
};

// Opens the runtime that the config names, for good, and initialises it.
anydev_status hip_api_start(const anydev_plugin_host *host, struct hip_api *api);

// Fails with the status that suits a result, naming the call and the result.
anydev_status hip_fail(const struct hip_api *api, const char *call, hip_result result);

static inline anydev_status hip_check(const struct hip_api *api, const char *call,
                                      hip_result result) {
  return result == hipSuccess ? ANYDEV_OK : hip_fail(api, call, result);
}
