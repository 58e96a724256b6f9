// Splitting build options into words, and joining them.
#pragma once

#include "base/buffer.h"

#define WORD_BLANKS " \t\r\n"

// Cuts the next word off `*rest`, in place, or gives NULL at the end of the text. Double quotes
// keep blanks, and \" is a quote.
char *cut_word(char **rest);

// Adds a word, and a blank, in the form that cut_word reads back.
void put_word(struct buffer *text, const char *word);
