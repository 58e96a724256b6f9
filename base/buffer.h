// A growing run of bytes with a NUL after it, which also serves as an array of any type. It starts
// zeroed. Running out of memory is noted and later writes do nothing, so callers check once, at the
// end.
#pragma once

#include "base/text.h"

struct buffer {
  char *data;
  size_t size, capacity;
  bool failed;
};

void buffer_append(struct buffer *buffer, const void *data, size_t size);
void buffer_print(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
void buffer_free(struct buffer *buffer);

// Each returns room for `size` more bytes, already counted, or NULL.
void *buffer_extend(struct buffer *buffer, size_t size);
void *buffer_insert(struct buffer *buffer, size_t offset, size_t size);

void buffer_remove(struct buffer *buffer, size_t offset, size_t size);

// Makes room, so that adding `size` bytes cannot fail. If this itself fails, that is not noted: a
// table that lives long calls it first, and stays usable.
bool buffer_reserve(struct buffer *buffer, size_t size);
bool buffer_try_append(struct buffer *buffer, const void *data, size_t size); // reserves first

// For writing in place: how much room there is, and how much is in use afterwards.
size_t buffer_room(const struct buffer *buffer);
void buffer_set_size(struct buffer *buffer, size_t size);

static inline const char *buffer_text(const struct buffer *buffer) {
  return buffer->data ? buffer->data : "";
}

static inline struct slice buffer_slice(const struct buffer *buffer) {
  struct slice whole = {buffer_text(buffer), buffer->size};
  return whole;
}

#define BUFFER_ITEMS(buffer, type) ((type *)(void *)(buffer)->data)
#define BUFFER_COUNT(buffer, type) ((buffer)->size / sizeof(type))

// The body must not change the buffer's size and then go on.
// NOLINTBEGIN(bugprone-macro-parentheses): a declaration
#define BUFFER_FOR_EACH(type, item, buffer)     \
  for (type *item = BUFFER_ITEMS(buffer, type); \
       item && (const char *)item < (buffer)->data + (buffer)->size; item++)
// NOLINTEND(bugprone-macro-parentheses)
