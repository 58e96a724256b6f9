// The encoding of everything that anydev stores or sends to a helper. A number is 8 bytes, least
// significant first. Bytes follow their count. A string is bytes that end with a NUL.
//
// Both directions note a failure and carry on harmlessly, so callers check once, at the end.
#pragma once

#include "base/buffer.h"

void wire_put_number(struct buffer *writer, uint64_t number);
void wire_put_bytes(struct buffer *writer, const void *data, size_t size);
void wire_put_string(struct buffer *writer, const char *string);

struct wire_reader {
  struct slice rest;
  bool failed;
};

// Results point into the input. After a failure they are 0 or empty.
uint64_t wire_get_number(struct wire_reader *reader);
struct slice wire_get_bytes(struct wire_reader *reader);
const char *wire_get_string(struct wire_reader *reader);
struct slice wire_take(struct wire_reader *reader, uint64_t size); // bytes that follow no count
