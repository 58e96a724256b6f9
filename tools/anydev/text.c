#include "text.h"

#include "support/utf8.h"

bool text_is_control(int32_t character) {
  return character < 0x20 || (character >= 0x7f && character < 0xa0) ||
         (character >= 0x2028 && character <= 0x202e) ||
         (character >= 0x2066 && character <= 0x2069);
}

static void print(FILE *stream, const char *text, bool keeps_lines) {
  while (*text) {
    const char *start = text;
    int32_t character = utf8_next(&text);
    bool is_safe = !text_is_control(character) || (keeps_lines && character == '\n');
    for (; start < text; start++) {
      fprintf(stream, is_safe ? "%c" : "\\x%02x", (unsigned char)*start);
    }
  }
}

void print_text(FILE *stream, const char *text) {
  print(stream, text, false);
}

void print_lines(FILE *stream, const char *text) {
  print(stream, text, true);
}
