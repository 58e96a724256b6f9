// Rewrites preprocessed OpenCL C as C++ that compiles after prelude.hpp.
//
// It works on tokens, and leaves types and expressions to the C++ compiler. Every function gains a
// first parameter, `__item`, from which the work-item functions read their answers. So there is no
// thread-local state, and once a kernel is inlined into a loop its index is the loop's counter.
#ifndef ANYDEV_CLC_TRANSLATE_H
#define ANYDEV_CLC_TRANSLATE_H

#include "common/clc/options.h"
#include "common/clc/outline.h"

// Embedded by the build: the macros to preprocess with, and the built-ins to compile with.
extern const char clc_predefined[];
extern const char clc_prelude[];

struct clc_unit {
  struct token_list tokens;
  struct clc_outline outline;
  const struct clc_options *options;
  bool sees_groups; // whether its results could depend on how work-items are grouped
};

// Fills in a zeroed unit from text that must outlive it. Free the unit even if this fails.
anydev_status clc_unit_parse(struct clc_unit *unit, const char *preprocessed,
                             const struct clc_options *options);
void clc_unit_free(struct clc_unit *unit);

// Appends the program, inside namespace clc::program.
void clc_print_program(const struct clc_unit *unit, struct buffer *output);

// Appends the tokens from `start` up to `end`, as they are spelt in that program.
void clc_print_tokens(const struct clc_unit *unit, const struct token *start,
                      const struct token *end, struct buffer *output);

// Has the compiler blame what follows on this token's line.
void clc_print_place(const struct token *token, struct buffer *output);

#endif
