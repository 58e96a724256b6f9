#include "base/os/path_alias.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/os/file.h"

int os_alias_file(const char *path, const char *unwanted, char alias[PATH_MAX]) {
  if (!realpath(path, alias)) return errno;
  if (!strpbrk(alias, unwanted)) return 0;
  char *slash = strrchr(alias, '/');
  char name[NAME_MAX + 2] = "";
  if (!strpbrk(slash, unwanted)) {
    snprintf(name, sizeof name, "%s", slash);
    *slash = '\0';
  }
  char process[PATH_MAX];
  int file = open(alias, O_PATH | O_CLOEXEC);
  if (file < 0 || !realpath("/proc/self", process)) return errno;
  return snprintf(alias, PATH_MAX, "%s/fd/%d%s", process, file, name) < PATH_MAX ? 0 : ENAMETOOLONG;
}

int os_alias_bytes(const void *data, size_t size, char alias[PATH_MAX]) {
  int file = memfd_create("anydev", MFD_CLOEXEC);
  if (file < 0) return errno;
  snprintf(alias, PATH_MAX, "/proc/self/fd/%d", file);
  return os_write_open_file(file, data, size);
}

int os_folder_alias_create(struct os_folder_alias *alias, const char *path) {
  alias->file = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
  if (alias->file < 0) return errno;
  snprintf(alias->path, sizeof alias->path, "/proc/self/fd/%d", alias->file);
  return 0;
}

void os_folder_alias_end(const struct os_folder_alias *alias) {
  close(alias->file);
}
