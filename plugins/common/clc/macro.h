// Defining and expanding macros, for the preprocessor.
#pragma once

#include "plugins/common/clc/clc.h"

// Tokens on their way through expansion: unfinished replacements, and below them the source.
struct stream {
  struct clc *clc;
  struct frame *top;
  struct token (*read_source)(void *context); // NULL if the frames are all there is
  void *context;
  int depth;
  bool is_condition; // of #if, where `defined` is an operator
};

// `line` is what follows "#define", and `directive` that word.
void macro_define(struct clc *clc, const struct token *directive, struct tokens line);

// The next token that is not a macro, or a TOKEN_END.
struct token macro_next(struct stream *stream);

// Expands some tokens on their own. The result ends with a TOKEN_END that `count` leaves out.
struct tokens macro_expand(struct stream stream, struct tokens tokens);
