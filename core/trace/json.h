// Writing JSON into room that the caller has made, whatever the locale. Each function returns the
// end of what it wrote.
#ifndef ANYDEV_CORE_TRACE_JSON_H
#define ANYDEV_CORE_TRACE_JSON_H

#include <stdint.h>

#include "base/escape.h"

enum {
  JSON_MAX_TEXT = 256,                          // longer text is cut
  JSON_TEXT_ROOM = JSON_GROWTH * JSON_MAX_TEXT, // what it may become
};

// The inside of a string. A byte that is not UTF-8 becomes U+FFFD.
char *json_put_text(char *at, const char *text);

char *json_put_number(char *at, uint64_t number);
char *json_put_microseconds(char *at, uint64_t nanoseconds);

#endif
