// Memory that somebody else allocated: taking it in, and telling its owner when no work can use it.
#pragma once

#include <stdbool.h>

#include "anydev/anydev.h"

// False if no import of the device starts there. A NULL device stands for any.
bool import_free(const anydev_device *device, const void *pointer);

// Lets go of a freed import once the work submitted so far has finished.
struct import;
void import_end(struct import *import);
