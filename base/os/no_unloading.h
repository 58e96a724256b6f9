// A program that includes this in one of its files never unloads a library: the definition takes
// the place of libc's, for drivers too. POSIX does not promise that closing unloads.
#pragma once

#include <dlfcn.h>

__attribute__((visibility("default"))) int dlclose(void *handle) {
  (void)handle;
  return 0;
}
