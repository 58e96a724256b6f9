#include "common/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *buffer_extend(struct buffer *buffer, size_t size) {
  if (buffer->failed) return NULL;
  if (size >= buffer->capacity - buffer->size) {
    size_t capacity = buffer->size + buffer->size / 2 + size + 64;
    char *data = realloc(buffer->data, capacity);
    if (!data) {
      buffer->failed = true;
      return NULL;
    }
    buffer->data = data;
    buffer->capacity = capacity;
  }
  buffer->size += size;
  buffer->data[buffer->size] = '\0';
  return buffer->data + buffer->size - size;
}

void buffer_append(struct buffer *buffer, const void *data, size_t size) {
  char *room = buffer_extend(buffer, size);
  if (room && size) memcpy(room, data, size);
}

void buffer_print(struct buffer *buffer, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *text;
  int length = vasprintf(&text, format, arguments);
  va_end(arguments);
  if (length < 0) {
    buffer->failed = true;
    return;
  }
  buffer_append(buffer, text, (size_t)length);
  free(text);
}

void buffer_free(struct buffer *buffer) {
  free(buffer->data);
  *buffer = (struct buffer){NULL, 0, 0, false};
}
