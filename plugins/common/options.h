// OpenCL C build options for a vendor's compiler, with the meaning that they have on every backend.
// Each compiler has its own idea of blanks and quotes, and some crash on what they cannot split, so
// they are given as few of either as can be.
#pragma once

#include "plugins/common/host.h"

struct build_options {
  struct buffer words;       // for the compiler
  struct buffer definitions; // to go before the source; they leave its line numbers alone

  // Adds the word for "-I path".
  anydev_status (*add_folder)(struct build_options *options, const char *path);
};

// Adds to `options`, which the caller frees even after a failure.
anydev_status options_translate(const char *text, struct build_options *options);
void options_free(struct build_options *options);

// Puts quotes around `word` if it has a space.
void options_add_word(struct build_options *options, const char *prefix, const char *word);
