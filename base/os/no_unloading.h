// A program that includes this in one of its files never unloads a library: the definition takes
// the place of libc's, for drivers too. POSIX does not promise that closing unloads.
#ifndef ANYDEV_BASE_OS_NO_UNLOADING_H
#define ANYDEV_BASE_OS_NO_UNLOADING_H

#include <dlfcn.h>

__attribute__((visibility("default"))) int dlclose(void *handle) {
  (void)handle;
  return 0;
}

#endif
