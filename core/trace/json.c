#include "trace/json.h"

#include <string.h>

#include "support/utf8.h"

char *json_put_text(char *at, const char *text) {
  for (const char *next = text; next - text < JSON_MAX_TEXT && *next;) {
    const char *start = next;
    int32_t character = utf8_next(&next);
    if (character == NOT_UTF8) {
      at = stpcpy(at, "\\ufffd");
    } else if (character < ' ' || character == '"' || character == '\\' || character == 0x7f) {
      at = stpcpy(at, "\\u00");
      *at++ = (char)('0' + character / 16);
      *at++ = "0123456789abcdef"[character % 16];
    } else {
      while (start < next) {
        *at++ = *start++;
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
