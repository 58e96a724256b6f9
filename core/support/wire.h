// The encoding of everything that the core stores. A number is 8 bytes, least significant first.
// Bytes follow their count. A string is bytes that end with a NUL.
//
// Both directions note a failure and carry on harmlessly, so callers check once, at the end.
#ifndef ANYDEV_SUPPORT_WIRE_H
#define ANYDEV_SUPPORT_WIRE_H

#include <stdint.h>

#include "support/text.h"

// Starts zeroed. The caller frees `data`.
struct wire_writer {
  char *data;
  size_t size, capacity;
  bool failed;
};

void wire_put_raw(struct wire_writer *writer, const void *data, size_t size);
void wire_put_number(struct wire_writer *writer, uint64_t number);
void wire_put_bytes(struct wire_writer *writer, const void *data, size_t size);
void wire_put_string(struct wire_writer *writer, const char *string);

struct wire_reader {
  struct slice rest;
  bool failed;
};

// Results point into the input. After a failure they are 0 or empty.
uint64_t wire_get_number(struct wire_reader *reader);
struct slice wire_get_bytes(struct wire_reader *reader);
const char *wire_get_string(struct wire_reader *reader);

#endif
