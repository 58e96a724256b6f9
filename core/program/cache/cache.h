// Building through the kernel cache.
#pragma once

#include "anydev/plugin.h"
#include "core/config/cache_settings.h"

// Start-up calls this before there is a device. The settings last as long as the process.
void cache_configure(const struct cache_settings *chosen);

// Gives what targets_build would. Whatever goes wrong with the cache is only logged.
anydev_status cache_build(anydev_device *device, const anydev_plugin_source *source,
                          anydev_program **program);
