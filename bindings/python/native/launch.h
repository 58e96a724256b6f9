// Launches. The usual arguments are converted here, and the rest by the package, which also words
// every complaint about one.
#pragma once

#include "bindings/python/native/call.h"

bool launches_init(PyObject *module);
