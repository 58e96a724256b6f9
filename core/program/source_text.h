// Source text as applications give it.
#pragma once

#include "anydev/anydev.h"
#include "base/text.h"

// Finds the text proper in `size` bytes, or with 0 in a C string. Fails if there is none.
anydev_status source_text_find(const char *data, size_t size, struct slice *text);
