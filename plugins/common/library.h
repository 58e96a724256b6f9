// Opening a vendor's library at run time, into a struct of function pointers.
#pragma once

#include "base/os/library.h"
#include "plugins/common/host.h"

struct symbol {
  const char *name;
  size_t offset; // of its pointer in the struct
  bool is_required;
};

// Fills in `functions` with what `find` gives. Returns the name of a required one that is missing,
// or NULL.
const char *symbols_fill(void *(*find)(void *source, const char *name), void *source,
                         const struct symbol *symbols, size_t count, void *functions);

// The library stays loaded for good. If it is absent, fails with NO_DEVICE and "no DESCRIPTION";
// if it is there and does not load, with BACKEND.
anydev_status library_load(const char *name, const char *description, const struct symbol *symbols,
                           size_t count, void *functions);

// Tells the core of a library that is named by its path. It watches the search for others itself.
void library_watch(const char *name);

// For build_identity: report what changes when a file is replaced, or the library that holds a
// function.
anydev_status report_file_identity(const char *path, anydev_plugin_report_binary report,
                                   void *context);
anydev_status report_library_identity(os_function function, anydev_plugin_report_binary report,
                                      void *context);
