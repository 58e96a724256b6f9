#include "fuzz.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "plugins/common/host.h"

char fuzz_failure[4096];

void fuzz_fail(const char *condition, const char *file, int line) {
  fprintf(stderr, "%s:%d: this does not hold: %s\n", file, line, condition);
  abort();
}

char *fuzz_text(const uint8_t *data, size_t size) {
  char *text = strndup((const char *)data, size);
  REQUIRE(text);
  return text;
}

void fuzz_touch(const char *text) {
  volatile size_t length = strlen(text);
  (void)length;
}

ANYDEV_PRINTF(2, 3) static anydev_status keep_failure(anydev_status status, const char *text, ...) {
  va_list arguments;
  va_start(arguments, text);
  vsnprintf(fuzz_failure, sizeof fuzz_failure, text, arguments);
  va_end(arguments);
  return status;
}

void fuzz_stand_in_for_core(void) {
  static const anydev_plugin_host host = {.struct_size = sizeof host, .fail = keep_failure};
  core = &host;
  fuzz_failure[0] = '\0';
}
