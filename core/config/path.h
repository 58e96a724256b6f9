// Paths as people write them for a shell, with ~ and variables.
#pragma once

#include "anydev/anydev.h"
#include "base/text.h"

enum {
  // Otherwise a shell or a program has made the text, and only its start is replaced.
  PATH_IS_FROM_FILE = 1,
  // Each % that ~ or a variable brings in is doubled.
  PATH_IS_PATTERN = 2,
};

// Replaces a leading ~ or ~user, and $NAME or ${NAME}. The caller frees the result. If that cannot
// be done, the status is CONFIG, with a message that starts with `origin`.
anydev_status path_expand(struct slice text, unsigned flags, const char *origin, char **path);
