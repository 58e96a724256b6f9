// Opening a vendor's library at run time, into a struct of function pointers.
#ifndef ANYDEV_COMMON_LIBRARY_H
#define ANYDEV_COMMON_LIBRARY_H

#include <stdbool.h>

#include "common/host.h"

struct symbol {
  const char *name;
  size_t offset; // of its pointer in the struct
  bool is_required;
};

// The library stays loaded for good. If it is absent, fails with NO_DEVICE and "no DESCRIPTION".
anydev_status library_load(const char *name, const char *description, const struct symbol *symbols,
                           size_t count, void *functions);

#endif
