#include "base/os/scratch.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

int os_scratch_create(const char *parent, const char *prefix, char path[PATH_MAX]) {
  snprintf(path, PATH_MAX, "%s/%sXXXXXX", parent, prefix);
  return mkdtemp(path) ? 0 : errno;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
  (void)status, (void)kind, (void)place;
  remove(path);
  return 0;
}

void os_scratch_remove(const char *path) {
  nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}
