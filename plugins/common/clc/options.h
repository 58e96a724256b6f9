// The options of an OpenCL C build.
#ifndef ANYDEV_CLC_OPTIONS_H
#define ANYDEV_CLC_OPTIONS_H

#include "common/buffer.h"

struct clc_options {
  // Each -D and -I as one NUL-terminated word, such as "-DN=4".
  struct buffer preprocessor_words;
  size_t preprocessor_word_count;
  bool single_precision_constants;
  bool relaxed_math;
};

// Fills in a zeroed struct. Free it even if parsing fails.
anydev_status clc_options_parse(const char *text, struct clc_options *options);
void clc_options_free(struct clc_options *options);

#endif
