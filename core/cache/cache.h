// Building through the kernel cache.
#ifndef ANYDEV_CORE_CACHE_CACHE_H
#define ANYDEV_CORE_CACHE_CACHE_H

#include "anydev/plugin.h"

// Gives what program_build would. Whatever goes wrong with the cache is only logged.
anydev_status cache_build(anydev_device *device, const anydev_plugin_source *source,
                          anydev_program **program);

#endif
