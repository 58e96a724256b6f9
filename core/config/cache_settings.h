// Where the cache is and how it may be used.
#pragma once

#include "core/config/config.h"

struct cache_settings {
  bool is_enabled;
  uint64_t max_bytes;
  const char *problem; // why `folder` is empty, or NULL
  char folder[ANYDEV_MAX_PATH];
};

// Fails only for want of memory.
anydev_status cache_settings_read(const struct config *config, struct cache_settings *settings);
