// Foreseeing what a library will bring with it, without loading anything.
#pragma once

#include "base/buffer.h"

// Appends the folders that the loader searches, in its order, each with a NUL after it.
bool os_library_folders(struct buffer *folders);

// The libraries of at least `least_size` bytes that this one names, sorted, and each with a newline
// after it. The caller frees them. NULL if there are none, if it has a search path of its own, or
// on any failure. It is a good guess and no more, since it does not read the loader's cache.
char *os_large_dependencies(const char *name, uint64_t least_size);
