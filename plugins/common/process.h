// Running another program, such as a compiler, on files in a private temporary folder.
#ifndef ANYDEV_PLUGINS_COMMON_PROCESS_H
#define ANYDEV_PLUGINS_COMMON_PROCESS_H

#include <limits.h>
#include <sys/types.h>

#include "plugins/common/host.h"

#define STANDARD_PATH "/usr/local/bin:/usr/bin:/bin"

// Finds an executable by its path, or by name in the absolute folders of PATH.
bool find_program(const char *name, char path[PATH_MAX]);

struct workspace {
  char folder[PATH_MAX - 64];

  // Under the lock of workspace.c.
  struct workspace *next;
  pid_t janitor; // leads the process group of the programs that run here; 0 if there is none
  int lifeline;  // the janitor waits for this file to close
};

// The folder is on a file system from which libraries can be loaded. Remove stops the programs that
// still run there. So does the end of the process, which also removes the folder.
anydev_status workspace_create(struct workspace *workspace);
void workspace_remove(struct workspace *workspace);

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

// Calls `start` with the workspaces locked, so that exit finds the programs that it starts. Fails
// with SHUTDOWN if it is too late for that.
anydev_status workspace_start(struct workspace *workspace,
                              anydev_status (*start)(struct workspace *workspace, void *context),
                              void *context);

// Runs `arguments`, which end with NULL, without a shell, and appends the file `product` that it
// makes to `contents`. If it makes none, fails with BUILD and what the program printed.
anydev_status workspace_run(struct workspace *workspace, const char *const *arguments,
                            const char *product, struct buffer *contents);

#endif
