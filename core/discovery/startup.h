// What fork and exit need from start-up. Neither function starts the library.
#ifndef ANYDEV_CORE_DISCOVERY_STARTUP_H
#define ANYDEV_CORE_DISCOVERY_STARTUP_H

#include "anydev/plugin.h"

// How many of the registry's devices may be read: 0 until the library has started.
int startup_device_count(void);

void startup_at_fork(anydev_plugin_fork_stage stage);

#endif
