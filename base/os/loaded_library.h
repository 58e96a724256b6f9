// Whether a name leads to a library that is already in this process. If so, it stays there.
#ifndef ANYDEV_BASE_OS_LOADED_LIBRARY_H
#define ANYDEV_BASE_OS_LOADED_LIBRARY_H

#include <dlfcn.h>
#include <stdbool.h>

static inline bool os_library_is_loaded(const char *name) {
  return dlopen(name, RTLD_NOW | RTLD_NOLOAD);
}

#endif
