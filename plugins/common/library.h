// Opening a vendor's library at run time, into a struct of function pointers.
#ifndef ANYDEV_PLUGINS_COMMON_LIBRARY_H
#define ANYDEV_PLUGINS_COMMON_LIBRARY_H

#include <limits.h>
#include <stdbool.h>

#include "plugins/common/host.h"

struct symbol {
  const char *name;
  size_t offset; // of its pointer in the struct
  bool is_required;
};

// The library stays loaded for good. If it is absent, fails with NO_DEVICE and "no DESCRIPTION";
// if it is there and does not load, with BACKEND.
anydev_status library_load(const char *name, const char *description, const struct symbol *symbols,
                           size_t count, void *functions);

// The folder of the library that holds a function. `function` is the address of the function
// pointer.
bool library_folder(const void *function, char folder[PATH_MAX]);

// For build_identity: report what changes when a file is replaced, or the library that holds a
// function. `function` is the address of the function pointer.
anydev_status report_file_identity(const char *path, anydev_plugin_report_binary report,
                                   void *context);
anydev_status report_library_identity(const void *function, anydev_plugin_report_binary report,
                                      void *context);

#endif
