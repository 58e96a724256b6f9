// A file that one process writes on the side, without harm to the application.
// Functions that return int give 0 or an errno value.
#pragma once

#include "base/os/file.h"

struct output {
  bool is_open;
  int file;
  struct os_file_id id;
};

// Creates or empties a file, and claims it until it is closed. EBUSY if another process has claimed
// it, and ESPIPE if it is not a regular file.
int output_open(struct output *output, const char *path);
void output_close(struct output *output);

// May fail half way. It raises no SIGXFSZ, and gives EBADF if the application has closed the file.
int output_write(const struct output *output, uint64_t offset, const void *data, size_t size);
int output_truncate(const struct output *output, uint64_t size);
