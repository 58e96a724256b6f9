// A bundle as a source file, for cmake/Bundles.cmake.
#pragma once

#include "base/buffer.h"

// Writes text that is both C and C++, and that defines `name` and `name_size` as the header
// `name.h` declares them.
void write_embedding(const char *name, struct slice bundle, struct buffer *text);
