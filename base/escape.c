#include "base/escape.h"

#include <stdbool.h>
#include <stdint.h>

enum { NOT_UTF8 = -1 };

// Returns the character at `*text` and steps over it, or steps over one byte and returns NOT_UTF8.
static int32_t utf8_next(const char **text) {
  const unsigned char *bytes = (const unsigned char *)(*text)++;
  if (bytes[0] < 0x80) return bytes[0];
  if (bytes[0] < 0xc2 || bytes[0] > 0xf4) return NOT_UTF8;
  int more = 1 + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
  int32_t character = bytes[0] & (0x3f >> more);
  for (int i = 1; i <= more; i++) {
    if ((bytes[i] & 0xc0) != 0x80) return NOT_UTF8;
    character = character << 6 | (bytes[i] & 0x3f);
  }
  static const int32_t least[] = {0, 0x80, 0x800, 0x10000};
  bool is_surrogate = character >= 0xd800 && character <= 0xdfff;
  if (character < least[more] || character > 0x10ffff || is_surrogate) return NOT_UTF8;
  *text += more;
  return character;
}

// Whether a terminal would act on the character, or reorder the line for it, and not show it.
static bool is_control(int32_t character) {
  return character < 0x20 || (character >= 0x7f && character < 0xa0) ||
         (character >= 0x2028 && character <= 0x202e) ||
         (character >= 0x2066 && character <= 0x2069);
}

char *escape_json(char *at, const char *text, size_t limit) {
  for (const char *next = text; (size_t)(next - text) < limit && *next;) {
    const char *start = next;
    int32_t character = utf8_next(&next);
    if (character == '"' || character == '\\') *at++ = '\\';
    if (is_control(character)) {
      at += sprintf(at, "\\u%04x", character == NOT_UTF8 ? 0xfffd : (unsigned)character);
      continue;
    }
    while (start < next) {
      *at++ = *start++;
    }
  }
  return at;
}

static void print(FILE *stream, const char *text, bool keeps_lines) {
  while (*text) {
    const char *start = text;
    int32_t character = utf8_next(&text);
    bool is_safe = !is_control(character) || (keeps_lines && character == '\n');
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
