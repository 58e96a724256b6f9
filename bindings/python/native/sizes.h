// Shapes and ranges, which come as an integer or as several.
#pragma once

#include "bindings/python/native/call.h"

// A tuple of Python's own integers, none of them negative. `what` names it in a message.
PyObject *sizes_from(PyObject *given, const char *what);
