#include "support/wire.h"

#include <stdlib.h>
#include <string.h>

enum { NUMBER_SIZE = 8 };

void wire_put_raw(struct wire_writer *writer, const void *data, size_t size) {
  if (writer->failed || size == 0) return;
  if (size > writer->capacity - writer->size) {
    size_t capacity = 2 * (writer->size + size);
    char *grown = realloc(writer->data, capacity);
    writer->failed = !grown;
    if (!grown) return;
    writer->data = grown;
    writer->capacity = capacity;
  }
  memcpy(writer->data + writer->size, data, size);
  writer->size += size;
}

void wire_put_number(struct wire_writer *writer, uint64_t number) {
  unsigned char bytes[NUMBER_SIZE];
  for (int i = 0; i < NUMBER_SIZE; i++) {
    bytes[i] = (unsigned char)(number >> (8 * i));
  }
  wire_put_raw(writer, bytes, sizeof bytes);
}

void wire_put_bytes(struct wire_writer *writer, const void *data, size_t size) {
  wire_put_number(writer, size);
  wire_put_raw(writer, data, size);
}

void wire_put_string(struct wire_writer *writer, const char *string) {
  wire_put_bytes(writer, string, strlen(string) + 1);
}

static struct slice take(struct wire_reader *reader, uint64_t size) {
  reader->failed |= size > reader->rest.length;
  if (reader->failed) return slice_of("");
  struct slice taken = {reader->rest.start, size};
  reader->rest = slice_between(slice_end(taken), slice_end(reader->rest));
  return taken;
}

uint64_t wire_get_number(struct wire_reader *reader) {
  struct slice bytes = take(reader, NUMBER_SIZE);
  uint64_t number = 0;
  for (size_t i = 0; i < bytes.length; i++) {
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
