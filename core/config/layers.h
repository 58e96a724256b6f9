// Where settings come from: the install, files, variables and anydev_init, each above the last.
#pragma once

#include "core/config/config.h"

// The origin of a selector that was written for DPC++.
extern const char oneapi_variable[];

// Reads every layer into a zeroed config. Free it even if that fails.
anydev_status config_load(struct config *config, const anydev_init_options *options);
