// Memory that somebody else allocated: taking it in, and telling its owner when no work can use it.
#ifndef ANYDEV_CORE_MEMORY_IMPORT_H
#define ANYDEV_CORE_MEMORY_IMPORT_H

#include <stdbool.h>

#include "anydev/anydev.h"

// False if no import of the device starts there. A NULL device stands for any.
bool import_free(const anydev_device *device, const void *pointer);

#endif
