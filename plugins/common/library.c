#include "plugins/common/library.h"

#include <string.h>

#include "base/os/file.h"

const char *symbols_fill(void *(*find)(void *source, const char *name), void *source,
                         const struct symbol *symbols, size_t count, void *functions) {
  for (size_t i = 0; i < count; i++) {
    void *function = find(source, symbols[i].name);
    if (!function && symbols[i].is_required) return symbols[i].name;
    memcpy((char *)functions + symbols[i].offset, &function, sizeof function);
  }
  return NULL;
}

void library_watch(const char *name) {
  if (strchr(name, '/')) core->watch(name);
}

anydev_status library_load(const char *name, const char *description, const struct symbol *symbols,
                           size_t count, void *functions) {
  library_watch(name);
  const char *reason;
  void *library = os_library_open(name, &reason);
  if (!library && os_library_was_absent(name, reason)) {
    return fail(ANYDEV_ERROR_NO_DEVICE, "no %s: %s", description, reason);
  }
  if (!library) return fail(ANYDEV_ERROR_BACKEND, "cannot load %s: %s", name, reason);
  const char *missing = symbols_fill(os_library_symbol, library, symbols, count, functions);
  if (!missing) return ANYDEV_OK;
  return fail(ANYDEV_ERROR_BACKEND, "%s lacks %s; it is too old, or the wrong library", name,
              missing);
}

anydev_status report_file_identity(const char *path, anydev_plugin_report_binary report,
                                   void *context) {
  struct os_file_state file;
  if (os_examine_file(path, &file)) return fail(ANYDEV_ERROR_BACKEND, "cannot examine %s", path);
  uint64_t marks[] = {file.size, file.modified_ns};
  TRY(report(context, path, strlen(path)));
  return report(context, marks, sizeof marks);
}

anydev_status report_library_identity(os_function function, anydev_plugin_report_binary report,
                                      void *context) {
  const char *path = os_library_path(function);
  if (!path) return fail(ANYDEV_ERROR_BACKEND, "cannot find a library's file");
  return report_file_identity(path, report, context);
}
