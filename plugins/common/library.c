#include "common/library.h"

#include <dlfcn.h>
#include <string.h>

anydev_status library_load(const char *name, const char *description, const struct symbol *symbols,
                           size_t count, void *functions) {
  void *library = dlopen(name, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  if (!library) return fail(ANYDEV_ERROR_NO_DEVICE, "no %s: %s", description, dlerror());
  for (size_t i = 0; i < count; i++) {
    void *function = dlsym(library, symbols[i].name);
    if (!function && symbols[i].is_required) {
      return fail(ANYDEV_ERROR_BACKEND, "%s lacks %s; it is too old, or the wrong library", name,
                  symbols[i].name);
    }
    memcpy((char *)functions + symbols[i].offset, &function, sizeof function);
  }
  return ANYDEV_OK;
}
