// The environment variables that change what a driver or a compiler builds, for build_identity.
#pragma once

#include "plugins/common/host.h"

// Call it from anydev_plugin_entry, since a driver reads some of them only as it loads. `patterns`
// ends with NULL and is kept. In one, a final '*' stands for the rest of a name, and a leading '!'
// leaves out what a later one would match.
void build_variables_declare(const char *const *patterns);

// Reports them as they were then and as they are now. Fails if one may lead the compiler to files,
// which the core would not know to look at.
anydev_status build_variables_report(anydev_plugin_report_binary report, void *context);
