// Private folders that a program makes and removes for itself.
#pragma once

#include <limits.h>

#define OS_SCRATCH_PARENT "/tmp" // unless the user names another

// Makes a folder in `parent` whose name starts with `prefix`. Returns 0 or an errno value.
int os_scratch_create(const char *parent, const char *prefix, char path[PATH_MAX]);

// With all that it holds. It follows no link.
void os_scratch_remove(const char *path);
