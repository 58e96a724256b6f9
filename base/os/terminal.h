// Whether a person is watching a stream.
#ifndef ANYDEV_BASE_OS_TERMINAL_H
#define ANYDEV_BASE_OS_TERMINAL_H

#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

static inline bool os_is_terminal(FILE *stream) {
  return isatty(fileno(stream));
}

#endif
