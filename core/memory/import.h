// Memory that somebody else allocated. Each import is a slab of one block. Imports can be tiny and
// can overlap, so they are kept in a sorted table and not in the address map.
#ifndef ANYDEV_MEMORY_IMPORT_H
#define ANYDEV_MEMORY_IMPORT_H

#include <stdbool.h>

#include "anydev/plugin.h"

struct block;

// Of the imports that hold the address, the one that reaches furthest. NULL if there is none.
struct block *import_find(const void *pointer);

// False if no import starts there.
bool import_free(const void *pointer);

void import_at_fork(anydev_plugin_fork_stage stage);

#endif
