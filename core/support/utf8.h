// Decoding UTF-8 as RFC 3629 allows it. The command includes this too.
#ifndef ANYDEV_SUPPORT_UTF8_H
#define ANYDEV_SUPPORT_UTF8_H

#include <stdbool.h>
#include <stdint.h>

enum { NOT_UTF8 = -1 };

// Returns the character at `*text` and steps over it, or steps over one byte and returns NOT_UTF8.
static inline int32_t utf8_next(const char **text) {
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

#endif
