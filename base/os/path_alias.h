// Paths that last as long as this process, and leave nothing behind if it is interrupted. Both
// functions give 0 or an errno value.
#pragma once

#include <limits.h>

// An absolute path to a file that has none of the `unwanted` characters. It holds in other
// processes too. If possible its folder is the file's, so that a library still finds its
// neighbours.
int os_alias_file(const char *path, const char *unwanted, char alias[PATH_MAX]);

// The path of a file in memory. It holds only in this process and its forks, and is the same in
// every run.
int os_alias_text(const char *text, char alias[PATH_MAX]);
