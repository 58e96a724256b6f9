// Splitting build options into words.
#ifndef ANYDEV_BASE_WORDS_H
#define ANYDEV_BASE_WORDS_H

#include <stddef.h>

#define WORD_BLANKS " \t\r\n"

// Reads the word at `*text`, in which double quotes keep blanks and \" is a quote, and steps past
// it. Returns its length, and unless `word` is NULL stores it there, without a NUL.
size_t read_word(const char **text, char *word);

// Cuts the next word off `*rest`, in place. NULL at the end of the text.
char *cut_word(char **rest);

#endif
