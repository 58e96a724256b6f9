// What the name of an OpenCL C type tells by itself.
#pragma once

#include "base/text.h"

// The size of a built-in type, such as "uint4", which is also its alignment. 0 for any other.
size_t size_of_built_in_type(struct slice name);
