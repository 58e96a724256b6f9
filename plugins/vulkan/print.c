// Finishing a kernel's calls of printf on the host. A kernel may have overwritten what it left, so
// none of that is trusted.
#include <stdio.h>
#include <string.h>

#include "base/os/c_locale.h"
#include "formats/vulkan_block.h"
#include "plugins/vulkan/backend.h"

// NULL unless the address is that of a string among the constants.
static const char *string_at(const struct allocation *strings, uint64_t address) {
  uint64_t offset = address - strings->address;
  bool is_string =
      offset < strings->size && memchr(strings->mapped + offset, '\0', strings->size - offset);
  return is_string ? strings->mapped + offset : NULL;
}

#pragma GCC diagnostic ignored "-Wformat-nonliteral"

// Takes one conversion off the front of `format`. Returns false if it is none.
static bool print_value(const char **format, uint64_t value, const struct allocation *strings) {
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

static void print_call(const uint64_t *words, const uint64_t *end,
                       const struct allocation *strings) {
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

void print_all(const struct allocation *prints, const struct allocation *strings) {
  const uint64_t *words = (const uint64_t *)prints->mapped;
  if (!words[0]) return;
  os_locale plain = os_create_c_locale();
  os_locale before = os_use_locale(plain);
  flockfile(stdout);
  for (uint64_t at = 1;
       at < VULKAN_PRINT_WORDS && words[at] >= 2 && words[at] <= VULKAN_PRINT_WORDS - at;
       at += words[at]) {
    print_call(words + at + 1, words + at + words[at], strings);
  }
  fflush(stdout);
  funlockfile(stdout);
  os_use_locale(before);
  if (plain) os_free_locale(plain);
}
