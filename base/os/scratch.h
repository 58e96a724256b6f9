// Private folders that a program makes and removes for itself.
#ifndef ANYDEV_BASE_OS_SCRATCH_H
#define ANYDEV_BASE_OS_SCRATCH_H

#include <limits.h>

#define OS_SCRATCH_PARENT "/tmp" // unless the user names another

// Makes a folder in `parent` whose name starts with `prefix`. Returns 0 or an errno value.
int os_scratch_create(const char *parent, const char *prefix, char path[PATH_MAX]);

// With all that it holds. It follows no link.
void os_scratch_remove(const char *path);

#endif
