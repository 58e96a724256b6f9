#include "base/buffer.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

size_t buffer_room(const struct buffer *buffer) {
  return buffer->capacity ? buffer->capacity - buffer->size - 1 : 0;
}

SLOW_PATH static bool grow(struct buffer *buffer, size_t size) {
  size_t capacity = 2 * buffer->size + size + 64;
  char *data = realloc(buffer->data, capacity);
  if (!data) return false;
  data[buffer->size] = '\0';
  buffer->data = data;
  buffer->capacity = capacity;
  return true;
}

bool buffer_reserve(struct buffer *buffer, size_t size) {
  return size < buffer->capacity - buffer->size || grow(buffer, size);
}

void buffer_set_size(struct buffer *buffer, size_t size) {
  assert(size < buffer->capacity);
  buffer->size = size;
  buffer->data[size] = '\0';
}

void *buffer_extend(struct buffer *buffer, size_t size) {
  if (buffer->failed || !buffer_reserve(buffer, size)) {
    buffer->failed = true;
    return NULL;
  }
  char *room = buffer->data + buffer->size;
  buffer_set_size(buffer, buffer->size + size);
  return room;
}

void *buffer_insert(struct buffer *buffer, size_t offset, size_t size) {
  assert(offset <= buffer->size);
  size_t moved = buffer->size - offset;
  if (!buffer_extend(buffer, size)) return NULL;
  memmove(buffer->data + offset + size, buffer->data + offset, moved);
  return buffer->data + offset;
}

void buffer_remove(struct buffer *buffer, size_t offset, size_t size) {
  assert(offset + size <= buffer->size);
  if (size == 0) return;
  memmove(buffer->data + offset, buffer->data + offset + size, buffer->size - offset - size);
  buffer_set_size(buffer, buffer->size - size);
}

void buffer_append(struct buffer *buffer, const void *data, size_t size) {
  char *room = buffer_extend(buffer, size);
  if (room && size) memcpy(room, data, size);
}

bool buffer_try_append(struct buffer *buffer, const void *data, size_t size) {
  if (!buffer_reserve(buffer, size)) return false;
  buffer_append(buffer, data, size);
  return true;
}

void buffer_print(struct buffer *buffer, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *text;
  int length = vasprintf(&text, format, arguments);
  va_end(arguments);
  buffer->failed |= length < 0;
  if (length < 0) return;
  buffer_append(buffer, text, (size_t)length);
  free(text);
}

void buffer_free(struct buffer *buffer) {
  free(buffer->data);
  *buffer = (struct buffer){NULL, 0, 0, false};
}
