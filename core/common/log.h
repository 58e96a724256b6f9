// Messages for the application's callbacks, and for stderr in verbose mode.
#pragma once

#include <stdbool.h>

#include "anydev/plugin.h"

void log_message(anydev_log_level level, const char *format, ...) ANYDEV_PRINTF(2, 3);

void log_set_verbose(bool verbose);
bool log_is_verbose(void);

void log_at_fork(anydev_plugin_fork_stage stage);
