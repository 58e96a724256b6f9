// Running another program, such as a compiler, on files in a private temporary folder.
#ifndef ANYDEV_COMMON_PROCESS_H
#define ANYDEV_COMMON_PROCESS_H

#include <limits.h>

#include "common/buffer.h"

// Finds an executable by its path, or by name in the absolute folders of PATH.
bool find_program(const char *name, char path[PATH_MAX]);

struct workspace {
  char folder[PATH_MAX - 64];
};

// The folder is on a file system from which libraries can be loaded.
anydev_status workspace_create(struct workspace *workspace);
void workspace_remove(const struct workspace *workspace);

// Calls `visit` for each name in the folder.
typedef void (*workspace_visitor)(const struct workspace *workspace, const char *name,
                                  void *context);
void workspace_visit(const struct workspace *workspace, workspace_visitor visit, void *context);

// Returns `path`. `name` has at most 60 characters.
const char *workspace_path(const struct workspace *workspace, const char *name,
                           char path[PATH_MAX]);

anydev_status workspace_write(const struct workspace *workspace, const char *name, const void *data,
                              size_t size);

// Appends the file to `contents`. False if it cannot be read.
bool workspace_read(const struct workspace *workspace, const char *name, struct buffer *contents);

// Runs `arguments`, which end with NULL, without a shell, and appends the file `product` that it
// makes to `contents`. If it makes none, fails with BUILD and what the program printed.
anydev_status workspace_run(const struct workspace *workspace, const char *const *arguments,
                            const char *product, struct buffer *contents);

#endif
