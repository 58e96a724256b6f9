// The syntax of a config file.
#pragma once

#include "core/config/config.h"

// Applies one file's text. Plugin paths are relative to `folder`.
anydev_status config_parse(struct config *config, struct slice text, const char *file,
                           const char *folder);
