// Where anydev's compiler is, and what it may use.
#pragma once

#include "core/config/config.h"

struct compiler_settings {
  uint64_t timeout_ms, memory_bytes;
  char path[ANYDEV_MAX_PATH]; // absolute, or "" if the settings say `none`
  const char *problem;        // why it cannot be run, or NULL; never freed
  const char *advice;         // what to do about that
};

// Fails only for want of memory.
anydev_status compiler_settings_read(const struct config *config,
                                     struct compiler_settings *settings);
