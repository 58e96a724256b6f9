// For plugins that are the fake plugin with something changed.
#ifndef ANYDEV_TESTS_WRAPPED_H
#define ANYDEV_TESTS_WRAPPED_H

#include <anydev/plugin.h>

// Loads the fake plugin, which takes its keys from `host`.
anydev_plugin wrapped_table(const anydev_plugin_host *host);

#endif
