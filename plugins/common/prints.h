// Finishing a kernel's calls of printf on the host.
#pragma once

#include "formats/prints.h"
#include "plugins/common/host.h"

// A program's constants, and the address at which the device has them.
struct strings {
  struct slice bytes;
  uint64_t address;
};

// A kernel may have overwritten the words, so none is trusted.
void print_all(const uint64_t words[PRINT_WORDS], const struct strings *strings);
