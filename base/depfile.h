// The rule by which make, Ninja and CMake learn what an output was made from.
#pragma once

#include "base/buffer.h"

// Begin once, and then add each input. The text is a whole rule after every call.
void depfile_begin(struct buffer *rule, const char *output);
void depfile_add(struct buffer *rule, const char *input);
