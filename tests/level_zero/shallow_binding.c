// Intel's compiler opens its parts with RTLD_DEEPBIND, on which ASan ends the process. Programs
// that run it under ASan link this, to drop the flag.
#include <dlfcn.h>
#include <string.h>

__attribute__((visibility("default"))) void *dlopen(const char *file, int mode) {
  void *(*next)(const char *, int);
  void *symbol = dlsym(RTLD_NEXT, "dlopen");
  memcpy(&next, &symbol, sizeof next);
  return next(file, mode & ~RTLD_DEEPBIND);
}
