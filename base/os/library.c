#include "base/os/library.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

#include "base/text.h"

static void *open_library(const char *name, int flags, const char **reason) {
  void *library = dlopen(name, RTLD_NOW | RTLD_LOCAL | flags);
  if (library) return library;
  errno = 0; // glibc's dlerror sets it, if the failure had a number
  *reason = dlerror();
  return NULL;
}

void *os_library_open(const char *name, const char **reason) {
  return open_library(name, RTLD_NODELETE, reason);
}

void *os_library_open_closable(const char *name, const char **reason) {
  return open_library(name, 0, reason);
}

void os_library_close(void *library) {
  dlclose(library);
}

// glibc's message starts with the library that is at fault, and ends with errno's text.
bool os_library_was_absent(const char *name, const char *reason) {
  return text_starts_with(reason, name) && strstr(reason, strerror(ENOENT));
}

const void *os_library_if_loaded(const char *name) {
  void *library = dlopen(name, RTLD_LAZY | RTLD_NOLOAD);
  if (library) dlclose(library);
  return library;
}

void *os_library_symbol(void *library, const char *name) {
  return dlsym(library, name);
}

os_function os_library_function(void *library, const char *name) {
  void *address = dlsym(library, name);
  os_function function;
  memcpy(&function, &address, sizeof function);
  return function;
}

const char *os_library_path(os_function function) {
  void *address;
  memcpy(&address, &function, sizeof address);
  Dl_info library;
  return dladdr(address, &library) ? library.dli_fname : NULL;
}
