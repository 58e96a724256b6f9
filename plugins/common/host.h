// The core's services, as the shipped plugins use them. Each plugin has its own copy of this.
#ifndef ANYDEV_COMMON_HOST_H
#define ANYDEV_COMMON_HOST_H

#include "anydev/plugin.h"

// Set by anydev_plugin_entry. Only for `fail` and `log`: config keys come from the host that
// enumerate and open are given.
extern const anydev_plugin_host *core;

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#define fail(status, ...) (core->fail((status), __VA_ARGS__), (anydev_status)(status))
#define fail_no_memory() fail(ANYDEV_ERROR_OUT_OF_MEMORY, "out of host memory")

// Returns a failed status to the caller. Only for functions that have nothing to clean up.
#define TRY(expression)                       \
  do {                                        \
    anydev_status result_ = (expression);     \
    if (result_ != ANYDEV_OK) return result_; \
  } while (0)

// Fails with UNSUPPORTED, naming the formats that the device does take.
anydev_status fail_format(anydev_format format, uint32_t formats);

#endif
