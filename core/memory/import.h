// Memory that somebody else allocated. Each import is a slab of one block. Imports can be tiny and
// can overlap, so they are kept in a sorted table and not in the address map.
#ifndef ANYDEV_MEMORY_IMPORT_H
#define ANYDEV_MEMORY_IMPORT_H

#include <stdbool.h>

#include "anydev/plugin.h"

struct block;

// Of the device's imports that hold all `size` bytes, the one that reaches furthest. Failing that,
// or for a NULL device, the furthest of any that hold the first byte. NULL if there is none.
struct block *import_find(const anydev_device *device, const void *pointer, size_t size);

// False if no import of the device starts there. A NULL device stands for any.
bool import_free(const anydev_device *device, const void *pointer);

void import_at_fork(anydev_plugin_fork_stage stage);

#endif
