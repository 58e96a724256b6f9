// The files of one build, in a temporary folder. Remove it with temp_folder_remove.
#pragma once

#include "base/os/temp_folder.h"
#include "plugins/common/host.h"

anydev_status workspace_create(struct temp_folder *workspace);

// Returns `path`.
const char *workspace_path(const struct temp_folder *workspace, const char *name,
                           char path[PATH_MAX]);

anydev_status workspace_write(const struct temp_folder *workspace, const char *name,
                              const void *data, size_t size);

// Runs `arguments`, which end with NULL, and reads the file `product` that they make into an empty
// buffer. If they make none, fails with BUILD and what the program printed.
anydev_status workspace_run(struct temp_folder *workspace, const char *const *arguments,
                            const char *product, struct buffer *contents);
