// The tokens of OpenCL C source, before any preprocessing.
#pragma once

#include "base/buffer.h"

// Adds a slice of `text`, which it overwrites, for each word and each other character. A string or
// a character is its first quote, and a directive is "#", its tokens and "\n". False, with some
// left out, if compilers might read the text in different ways.
bool tokens_read(char *text, struct buffer *tokens);
