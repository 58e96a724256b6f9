#include "core/trace/json.h"

#include <stddef.h>
#include <string.h>

char *json_put_text(char *at, const char *text) {
  return escape_json(at, text, JSON_MAX_TEXT);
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
