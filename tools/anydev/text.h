// Printing text that came from a driver, a file or the user, so that it stays text.
#ifndef ANYDEV_COMMAND_TEXT_H
#define ANYDEV_COMMAND_TEXT_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

// Whether a terminal would act on the character, or reorder the line for it, and not show it.
bool text_is_control(int32_t character);

// Print with such characters and stray bytes spelt out, as in \x1b. The second keeps line breaks.
void print_text(FILE *stream, const char *text);
void print_lines(FILE *stream, const char *text);

#endif
