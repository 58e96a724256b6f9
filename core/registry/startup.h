// Starting the library exactly once.
#pragma once

#include "core/registry/registry.h"

// Starts the library, or repeats why it could not start.
anydev_status startup_run(void);

static inline anydev_status registry_require(void) {
  if (LIKELY(atomic_load_explicit(&registry.is_ready, memory_order_acquire))) return ANYDEV_OK;
  return startup_run();
}

// ---- None of these starts it

// Those in force, or those that starting now would give. Either may be NULL.
anydev_status startup_get_settings(struct cache_settings *cache,
                                   struct compiler_settings *compiler);

// How many of the registry's devices may be read: 0 until the library has started.
int startup_device_count(void);

void startup_at_fork(anydev_plugin_fork_stage stage);
