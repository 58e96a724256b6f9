#include "base/os/library.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/os/file.h"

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

// The loader tells libraries apart by path, and descriptors are reused. So each path spells a new
// number, in steps that lead nowhere. It names the thread, since a debugger reads it too.
static int find_new_path(int file, char path[PATH_MAX]) {
  static atomic_uint_fast64_t paths_made; // orders nothing
  char thread[64] = "";
  if (readlink("/proc/thread-self", thread, sizeof thread - 1) < 0) return errno;
  char *end = path + snprintf(path, PATH_MAX, "/proc/%s/fd", thread);
  for (uint64_t number = atomic_fetch_add(&paths_made, 1); number; number >>= 1) {
    end = stpcpy(end, number & 1 ? "/." : "/");
  }
  snprintf(end, (size_t)(path + PATH_MAX - end), "/%d", file);
  return 0;
}

void *os_library_open_bytes(const void *data, size_t size, const char **reason) {
  char path[PATH_MAX];
  int file = memfd_create("anydev", MFD_CLOEXEC);
  int error = file < 0 ? errno : os_write_open_file(file, data, size);
  if (!error) error = find_new_path(file, path);
  void *library = error ? NULL : open_library(path, 0, reason);
  if (error) *reason = strerror(error);
  int cause = error ? error : errno;
  if (file >= 0) close(file);
  errno = cause;
  return library;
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
