// What the core needs of memory beyond the public functions.
#ifndef ANYDEV_CORE_MEMORY_MEMORY_H
#define ANYDEV_CORE_MEMORY_MEMORY_H

#include "anydev/anydev.h"

// anydev_pointer_query, for a command of `device`: its own import comes before any other's.
anydev_status memory_query(const anydev_device *device, const void *pointer,
                           anydev_pointer_info *info);

#endif
