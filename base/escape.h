// Writing text that came from a driver, a file or the user, so that it stays text.
#pragma once

#include <stdio.h>

// The most bytes that one byte of text becomes in JSON.
enum { JSON_GROWTH = 6 };

// Writes the inside of a JSON string, and returns its end. A byte that is not UTF-8 becomes U+FFFD.
// It stops after the character that holds the text's byte number `limit`, and so needs room for
// JSON_GROWTH times that many.
char *escape_json(char *at, const char *text, size_t limit);

// Print with stray bytes, and with the characters that a terminal would act on, spelt out as in
// \x1b. The second keeps line breaks.
void print_text(FILE *stream, const char *text);
void print_lines(FILE *stream, const char *text);
