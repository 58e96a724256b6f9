#include "trace/json.h"

#include <string.h>

// The length of the character at `text`, or 0 if it is not one that RFC 3629 allows.
static size_t measure_character(const unsigned char *text) {
  static const uint32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
  if (text[0] < 0x80) return 1;
  if (text[0] < 0xc0 || text[0] >= 0xf8) return 0;
  size_t length = 2U + (text[0] >= 0xe0) + (text[0] >= 0xf0);
  uint32_t code = text[0] & (0x7fU >> length);
  for (size_t i = 1; i < length; i++) {
    if ((text[i] & 0xc0) != 0x80) return 0;
    code = code << 6 | (text[i] & 0x3fU);
  }
  return code >= least[length] && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff) ? length : 0;
}

char *json_put_text(char *at, const char *text) {
  const unsigned char *bytes = (const unsigned char *)text;
  for (size_t done = 0; done < JSON_MAX_TEXT && bytes[done];) {
    unsigned char first = bytes[done];
    size_t length = measure_character(bytes + done);
    if (length == 0) {
      at = stpcpy(at, "\\ufffd");
      done++;
    } else if (first < ' ' || first == '"' || first == '\\' || first == 0x7f) {
      at = stpcpy(at, "\\u00");
      *at++ = (char)('0' + first / 16);
      *at++ = "0123456789abcdef"[first % 16];
      done++;
    } else {
      while (length--) {
        *at++ = text[done++];
      }
    }
  }
  return at;
}

char *json_put_number(char *at, uint64_t number) {
  char digits[20];
  size_t count = 0;
  do {
    digits[sizeof digits - ++count] = (char)('0' + number % 10);
    number /= 10;
  } while (number);
  return mempcpy(at, digits + sizeof digits - count, count);
}

char *json_put_microseconds(char *at, uint64_t nanoseconds) {
  at = json_put_number(at, nanoseconds / 1000);
  *at++ = '.';
  for (unsigned place = 100; place; place /= 10) {
    *at++ = (char)('0' + nanoseconds / place % 10);
  }
  return at;
}
