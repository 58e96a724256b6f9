// The config is a file in memory, so an interrupted run leaves nothing behind.
#include "cli/conform/candidate.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

// A config file has no escapes, and dlopen expands words such as $LIB.
static bool can_be_spelt(const char *path) {
  return !strpbrk(path, "\"\r\n$");
}

// A name for a descriptor that holds in the probe helper too, as one under /proc/self would not.
static int name_descriptor(int descriptor, const char *suffix, char name[PATH_MAX]) {
  char process[PATH_MAX];
  if (descriptor < 0 || !realpath("/proc/self", process)) return errno;
  int length = snprintf(name, PATH_MAX, "%s/fd/%d%s", process, descriptor, suffix);
  return length < PATH_MAX ? 0 : ENAMETOOLONG;
}

// Replaces an absolute path that a config cannot give with one that it can. The descriptor stays
// open. It is the folder's if possible, so that the plugin still finds libraries by $ORIGIN.
static int respell(char path[PATH_MAX]) {
  if (can_be_spelt(path)) return 0;
  char *slash = strrchr(path, '/');
  char suffix[NAME_MAX + 2] = "";
  if (can_be_spelt(slash)) {
    snprintf(suffix, sizeof suffix, "%s", slash);
    *slash = '\0';
  }
  return name_descriptor(open(path, O_PATH | O_CLOEXEC), suffix, path);
}

int candidate_configure(const char *path, anydev_init_options *options) {
  char library[PATH_MAX];
  int error = realpath(path, library) ? respell(library) : errno;
  if (error) return error;
  int file = memfd_create("candidate.conf", MFD_CLOEXEC);
  if (file < 0 || dprintf(file, "[plugin " CANDIDATE "]\npath = \"%s\"\n", library) < 0) {
    return errno;
  }
  // Only forks of this process read it, so its name can be the same in every run, and with it the
  // key in the probe cache.
  static char config[32];
  snprintf(config, sizeof config, "/proc/self/fd/%d", file);
  options->config = config;
  options->backend = CANDIDATE ", cpu";
  options->device_selector = "*";
  return 0;
}
