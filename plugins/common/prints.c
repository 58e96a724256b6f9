#include "plugins/common/prints.h"

#include <stdio.h>
#include <string.h>

#include "base/os/c_locale.h"

// NULL unless the address is that of a string among the constants.
static const char *string_at(const struct strings *strings, uint64_t address) {
  uint64_t offset = address - strings->address;
  bool is_string = offset < strings->bytes.length &&
                   memchr(strings->bytes.start + offset, '\0', strings->bytes.length - offset);
  return is_string ? strings->bytes.start + offset : NULL;
}

#pragma GCC diagnostic ignored "-Wformat-nonliteral"

// Takes one conversion off the front of `format`. Returns false if it is none.
static bool print_value(const char **format, uint64_t value, const struct strings *strings) {
  size_t length = 1 + strspn(*format + 1, "-+ #.0123456789");
  bool is_long = text_starts_with(*format + length, "ll");
  length += is_long ? 2 : 0;
  char letter = (*format)[length++];
  char conversion[64];
  if (!letter || length >= sizeof conversion) return false;
  snprintf(conversion, sizeof conversion, "%.*s", (int)length, *format);
  *format += length;
  if (strchr("diouxXc", letter))
    return (is_long ? printf(conversion, (long long)value) : printf(conversion, (int)value)) >= 0;
  if (is_long) return false;
  if (letter == 'p')
    return printf(conversion, (void *)(uintptr_t)value) >= 0; // NOLINT(performance-no-int-to-ptr)
  if (letter == 's')
    return printf(conversion,
                  string_at(strings, value) ? string_at(strings, value) : "(not a literal)") >= 0;
  double real;
  memcpy(&real, &value, sizeof real);
  return strchr("fFeEgGaA", letter) && printf(conversion, real) >= 0;
}

static void print_call(const uint64_t *words, const uint64_t *end, const struct strings *strings) {
  const char *format = string_at(strings, *words++);
  while (format && *format) {
    if (*format != '%' || *++format == '%') {
      putchar(*format++);
      continue;
    }
    format--;
    if (words == end || !print_value(&format, *words++, strings)) return;
  }
}

void print_all(const uint64_t words[PRINT_WORDS], const struct strings *strings) {
  if (!words[0]) return;
  os_locale plain = os_create_c_locale();
  os_locale before = os_use_locale(plain);
  flockfile(stdout);
  for (uint64_t at = 1; at < PRINT_WORDS && words[at] >= 2 && words[at] <= PRINT_WORDS - at;
       at += words[at]) {
    print_call(words + at + 1, words + at + words[at], strings);
  }
  fflush(stdout);
  funlockfile(stdout);
  os_use_locale(before);
  if (plain) os_free_locale(plain);
}
