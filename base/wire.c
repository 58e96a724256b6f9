#include "base/wire.h"

#include <string.h>

enum { NUMBER_SIZE = 8 };

void wire_put_number(struct buffer *writer, uint64_t number) {
  unsigned char *bytes = buffer_extend(writer, NUMBER_SIZE);
  if (!bytes) return;
#pragma GCC unroll 8 // and so becomes one store
  for (size_t i = 0; i < NUMBER_SIZE; i++) {
    bytes[i] = (unsigned char)(number >> (8 * i));
  }
}

void wire_put_bytes(struct buffer *writer, const void *data, size_t size) {
  wire_put_number(writer, size);
  buffer_append(writer, data, size);
}

void wire_put_string(struct buffer *writer, const char *string) {
  wire_put_bytes(writer, string, strlen(string) + 1);
}

// Inline, since a warm listing reads thousands of fields.
static inline struct slice take(struct wire_reader *reader, uint64_t size) {
  reader->failed |= size > reader->rest.length;
  if (reader->failed) return (struct slice){"", 0};
  struct slice taken = {reader->rest.start, size};
  reader->rest.start += size;
  reader->rest.length -= size;
  return taken;
}

struct slice wire_take(struct wire_reader *reader, uint64_t size) {
  return take(reader, size);
}

uint64_t wire_get_number(struct wire_reader *reader) {
  struct slice bytes = take(reader, NUMBER_SIZE);
  uint64_t number = 0;
  if (reader->failed) return 0;
#pragma GCC unroll 8 // and so becomes one load
  for (size_t i = 0; i < NUMBER_SIZE; i++) {
    number |= (uint64_t)(unsigned char)bytes.start[i] << (8 * i);
  }
  return number;
}

struct slice wire_get_bytes(struct wire_reader *reader) {
  return take(reader, wire_get_number(reader));
}

const char *wire_get_string(struct wire_reader *reader) {
  struct slice bytes = wire_get_bytes(reader);
  reader->failed |= bytes.length == 0 || bytes.start[bytes.length - 1] != '\0';
  return reader->failed ? "" : bytes.start;
}
