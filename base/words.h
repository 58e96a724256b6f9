// Splitting build options into words.
#pragma once

#define WORD_BLANKS " \t\r\n"

// Cuts the next word off `*rest`, in place, or gives NULL at the end of the text. Double quotes
// keep blanks, and \" is a quote.
char *cut_word(char **rest);
