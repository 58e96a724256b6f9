// A configured backend: loading its library, checking its table, and serving it.
#pragma once

#include "anydev/plugin.h"
#include "base/os/file.h"
#include "core/config/config.h"

struct plugin {
  anydev_plugin_host host; // first, so that the services can find the rest
  const struct section *section;
  bool is_loaded;
  bool has_rejected_config;  // it has called bad_config
  anydev_plugin table;       // our copy, with NULL in the slots that the plugin does not know
  struct os_file_state file; // of its library when that was loaded, which an upgrade may replace
};

// It leaves the services `watch` and `remark` to whoever probes the plugin.
void plugin_init(struct plugin *plugin, const struct section *section);

// Loads it if need be; only then may `table` and `file` be read. Fails with CONFIG for a mistake in
// its section, and with BACKEND if it cannot be used.
anydev_status plugin_require(struct plugin *plugin);

// Fails with CONFIG if its driver must not run in this process. Call it before any slot.
anydev_status plugin_check_trust(const struct plugin *plugin);

static inline bool plugin_imports_host_memory(const anydev_plugin *table) {
  return table->flags & ANYDEV_PLUGIN_IMPORTS_HOST_MEMORY && table->import_memory;
}

void plugins_at_fork(anydev_plugin_fork_stage stage);
