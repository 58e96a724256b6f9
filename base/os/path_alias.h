// Other paths to a file, which leave nothing behind if this process is interrupted. Functions that
// return int give 0 or an errno value.
#pragma once

#include <limits.h>
#include <stddef.h>

// An absolute path to a file that has none of the `unwanted` characters. It holds in other
// processes too. If possible its folder is the file's, so that a library still finds its
// neighbours.
int os_alias_file(const char *path, const char *unwanted, char alias[PATH_MAX]);

// The path of a file in memory. It holds only in this process and its forks, and is the same in
// every run.
int os_alias_bytes(const void *data, size_t size, char alias[PATH_MAX]);

// A path for a folder that has no blank or quote in it, and holds in this process until it is
// ended.
struct os_folder_alias {
  int file;
  char path[28];
};

int os_folder_alias_create(struct os_folder_alias *alias, const char *path);
void os_folder_alias_end(const struct os_folder_alias *alias);
