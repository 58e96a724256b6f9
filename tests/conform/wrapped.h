// For plugins that are the fake plugin with something changed.
#pragma once

#include <anydev/plugin.h>

// Loads the fake plugin, which takes its keys from `host`.
anydev_plugin wrapped_table(const anydev_plugin_host *host);
