#include "plugins/common/library.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

// glibc's message starts with the library that is at fault, which may be one that this one needs,
// and ends with errno's text.
static anydev_status fail_to_load(const char *name, const char *description, const char *message) {
  bool is_own_fault = strncmp(message, name, strlen(name)) == 0;
  if (is_own_fault && strstr(message, strerror(ENOENT))) {
    return fail(ANYDEV_ERROR_NO_DEVICE, "no %s: %s", description, message);
  }
  return fail(ANYDEV_ERROR_BACKEND, "cannot load %s: %s", name, message);
}

anydev_status library_load(const char *name, const char *description, const struct symbol *symbols,
                           size_t count, void *functions) {
  if (strchr(name, '/')) core->watch(name);
  void *library = dlopen(name, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  if (!library) return fail_to_load(name, description, dlerror());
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

anydev_status report_file_identity(const char *path, anydev_plugin_report_binary report,
                                   void *context) {
  struct stat file;
  if (stat(path, &file) != 0) return fail(ANYDEV_ERROR_BACKEND, "cannot examine %s", path);
  int64_t marks[] = {file.st_size, file.st_mtim.tv_sec, file.st_mtim.tv_nsec};
  TRY(report(context, path, strlen(path)));
  return report(context, marks, sizeof marks);
}

static const char *file_that_holds(const void *function) {
  void *address;
  memcpy(&address, function, sizeof address);
  Dl_info library;
  return dladdr(address, &library) ? library.dli_fname : NULL;
}

anydev_status report_library_identity(const void *function, anydev_plugin_report_binary report,
                                      void *context) {
  const char *file = file_that_holds(function);
  if (!file) return fail(ANYDEV_ERROR_BACKEND, "cannot find a library's file");
  return report_file_identity(file, report, context);
}

bool library_folder(const void *function, char folder[PATH_MAX]) {
  const char *file = file_that_holds(function);
  if (!file || !realpath(file, folder)) return false;
  *strrchr(folder, '/') = '\0';
  return true;
}
